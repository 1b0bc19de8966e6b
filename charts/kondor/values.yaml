image:
  repository: kondor
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent

# For the daemons, such as [{name: registry}].
imagePullSecrets: []

# For every daemon, such as "info" or "info,kondor_schedd=debug".
logLevel: info

operator:
  # Each serves the queue API, and one of them reconciles.
  replicas: 1

certificates:
  # Of a daemon's, which is renewed after a third of this.
  lifetime: 168h
  # Of a key that signs them, which gets a successor after half of this. The daemons then restart.
  authorityLifetime: 8760h

networkPolicies:
  # Whether only Kondor's own parts, and slots, may reach the daemons' ports.
  create: true

# The Pool named default: kubectl explain pool.spec
pool:
  create: true
  spec:
    nodeGroups:
    - name: all
      selector: {}

# The AccessPoint named default: kubectl explain accesspoint.spec
accessPoint:
  create: true
  spec:
    pool: default

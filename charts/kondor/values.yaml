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

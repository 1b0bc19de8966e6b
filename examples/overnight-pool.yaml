# Biology's own nodes, physics' nodes on weeknights and at weekends, and cloud nodes when jobs have waited.
# These are values for the chart. The AccessPoint comes second, once the borrowed nodes are marked, so
# that the queue's volume is not made on one of them:
#   helm install kondor CHART -n kondor-system --create-namespace --wait -f examples/overnight-pool.yaml --set accessPoint.create=false
#   kubectl wait pool/default --for condition=Ready
#   helm upgrade kondor CHART -n kondor-system --wait -f examples/overnight-pool.yaml
#   kubectl kondor status
pool:
  spec:
    # A node belongs to the first group that selects it.
    nodeGroups:
    - name: physics
      selector:
        matchLabels: {department: physics}
      borrow:
        timeZone: Europe/Berlin
        # These merge: from Friday evening to Monday morning no job is vacated.
        windows:
        - {days: [Mon, Tue, Wed, Thu, Fri, Sun], from: "19:00", to: "07:00"}
        - {days: [Sat, Sun], from: "00:00", to: "24:00"}
        # Jobs get SIGTERM at 06:55, and none is left at 07:00.
        vacateBefore: 5m
    - name: cloud
      selector:
        matchLabels: {pool: burst}
      tolerations:
      - {key: pool, value: burst, effect: NoSchedule}
      # Jobs that have waited this long become Unschedulable pods, which a node autoscaler acts on.
      burst: {after: 2m, maxSlots: 500}
    # Not {}: a physics node that lost its label would then be kept for good.
    - name: biology
      selector:
        matchLabels: {department: biology}
    # A job takes a share with `concurrencyLimits: {NetworkBandwidth: 25}`.
    limits:
      NetworkBandwidth: {capacity: 100}

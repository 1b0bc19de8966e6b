# Values for Kondor's chart: own nodes, and a burst group for an autoscaler to fill. See docs/burst.md.
pool:
  spec:
    nodeGroups:
    # A node belongs to the first group that selects it, so this one comes before the catch-all.
    - name: cloud
      selector: {matchLabels: {pool: burst}}
      tolerations: [{key: pool, value: burst, effect: NoSchedule}]
      burst: {after: 30s, maxSlots: 500}
    - name: own
      selector: {}

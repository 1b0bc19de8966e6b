# A NodePool to go with pool.yaml, on AWS, where the EC2NodeClass "default" exists. Not run: see
# docs/burst.md.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: kondor-burst
spec:
  template:
    metadata:
      labels: {pool: burst}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      taints: [{key: pool, value: burst, effect: NoSchedule}]
      requirements:
      # Those that Kondor's image and the jobs' images are built for.
      - {key: kubernetes.io/arch, operator: In, values: [amd64]}
      - {key: kubernetes.io/os, operator: In, values: [linux]}
      - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}
      # Expiry vacates the node's jobs. The default is 720h.
      expireAfter: Never
  limits: {cpu: 600}
  disruption:
    consolidationPolicy: WhenEmpty
    consolidateAfter: 1m
    # By default only a tenth of the nodes go at a time.
    budgets: [{nodes: "100%"}]

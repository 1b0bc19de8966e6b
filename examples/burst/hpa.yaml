# As keda.yaml, with a plain HorizontalPodAutoscaler, which keeps at least one replica. Not run: see
# docs/burst.md. It needs this rule in the values of prometheus-adapter's chart:
#
#   rules:
#     external:
#     - seriesQuery: kondor_negotiator_burst_demand_slots
#       resources: {namespaced: false}
#       metricsQuery: max(<<.Series>>{<<.LabelMatchers>>}) by (group)
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: kondor-burst
spec:
  scaleTargetRef: {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, name: burst}
  minReplicas: 1
  maxReplicas: 72
  metrics:
  - type: External
    external:
      metric:
        name: kondor_negotiator_burst_demand_slots
        selector: {matchLabels: {group: cloud}}
      target: {type: AverageValue, averageValue: "7"}
  behavior:
    # A node that goes may be a busy one, whose jobs then start again.
    scaleDown: {stabilizationWindowSeconds: 900}

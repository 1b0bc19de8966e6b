# Keeps one replica, here a Cluster API machine, for every 7 slots that the group "cloud" wants.
# KEDA's service account needs rights on the target and its scale subresource. Not run: see
# docs/burst.md.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: kondor-burst
spec:
  scaleTargetRef: {apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, name: burst}
  minReplicaCount: 0
  maxReplicaCount: 72
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # The target would choose which nodes go, busy or not. So shrink only to zero, which KEDA
        # does by itself once the demand has been 0 for cooldownPeriod.
        scaleDown: {selectPolicy: Disabled}
  cooldownPeriod: 120
  triggers:
  - type: prometheus
    metadata:
      serverAddress: http://prometheus.monitoring:9090
      query: max(kondor_negotiator_burst_demand_slots{group="cloud"})
      threshold: "7"
      # A negotiator that is down must not read as no demand.
      ignoreNullValues: "false"

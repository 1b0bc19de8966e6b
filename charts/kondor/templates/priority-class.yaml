apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: kondor-slot
  labels: {{- include "kondor.labels" . | nindent 4 }}
description: Kondor's slots give way to every ordinary pod.
# Above -10, below which cluster-autoscaler ignores a pod.
value: -5
preemptionPolicy: Never

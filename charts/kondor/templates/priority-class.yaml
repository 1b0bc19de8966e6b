apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: kondor-slot
  labels: {{- include "kondor.labels" . | nindent 4 }}
description: Kondor's slots give way to every ordinary pod.
# Above -10, below which cluster-autoscaler ignores a pod.
value: -5
preemptionPolicy: Never
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: kondor-burst
  labels: {{- include "kondor.labels" . | nindent 4 }}
description: Kondor's placeholders, which ask an autoscaler for nodes, give way to its slots.
value: -9
preemptionPolicy: Never
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: kondor-burst-slot
  labels: {{- include "kondor.labels" . | nindent 4 }}
description: Kondor's slots on burst nodes take a placeholder's room before another placeholder can.
value: -5
preemptionPolicy: PreemptLowerPriority

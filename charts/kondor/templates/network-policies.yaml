{{- /* They only add to the certificates and keys, which every port asks for by itself. */}}
{{- if .Values.networkPolicies.create }}
{{- $callers := dict
  "operator" (list "negotiator" "schedd" "startd")
  "negotiator" (list "operator" "schedd" "startd")
  "schedd" (list "operator" "startd")
  "startd" (list "slot") }}
{{- range $component, $from := $callers }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kondor-{{ $component }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "kondor.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: kondor, app.kubernetes.io/component: {{ $component }}}
  policyTypes: [Ingress]
  ingress:
  - ports: [{port: 9618}]
    from:
    - podSelector:
        matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: {{ toJson $from }}}]
      {{- if eq $component "startd" }}
      namespaceSelector: {}
      {{- end }}
  # No selector names the API server, or the cluster's Prometheus.
  - ports: [{port: 9090}{{ if eq $component "operator" }}, {port: 8443}{{ end }}]
{{- end }}
{{- end }}

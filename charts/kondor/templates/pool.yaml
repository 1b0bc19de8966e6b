{{- if .Values.pool.create }}
apiVersion: kondor.dev/v1alpha1
kind: Pool
metadata:
  name: default
  labels: {{- include "kondor.labels" . | nindent 4 }}
spec: {{- toYaml .Values.pool.spec | nindent 2 }}
{{- end }}

{{- if .Values.accessPoint.create }}
apiVersion: kondor.dev/v1alpha1
kind: AccessPoint
metadata:
  name: default
  labels: {{- include "kondor.labels" . | nindent 4 }}
spec: {{- toYaml .Values.accessPoint.spec | nindent 2 }}
{{- end }}

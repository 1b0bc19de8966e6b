{{/* Names are fixed, because the daemons find each other by them: a cluster has one release. */}}

{{- define "kondor.labels" -}}
app.kubernetes.io/name: kondor
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "kondor.operatorSelector" -}}
app.kubernetes.io/name: kondor
app.kubernetes.io/component: operator
{{- end }}

{{/* A tag of digits in a values file arrives as a float. */}}
{{- define "kondor.image" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
{{ .Values.image.repository }}:{{ kindIs "string" $tag | ternary $tag (int64 $tag) }}
{{- end }}

{{/* With kondor.container, this passes Pod Security "restricted". */}}
{{- define "kondor.pod" -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
{{- with .Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- end }}

{{- define "kondor.container" -}}
image: {{ include "kondor.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
command: [kondor-operator]
resources:
  requests: {cpu: 100m, memory: 128Mi}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* The end of a binding. Takes the root context, the role's kind and name, and the account. */}}
{{- define "kondor.grant" -}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ index . 1 }}, name: {{ index . 2 | quote }}}
subjects:
- {kind: ServiceAccount, name: {{ index . 3 }}, namespace: {{ (first .).Release.Namespace | quote }}}
{{- end }}

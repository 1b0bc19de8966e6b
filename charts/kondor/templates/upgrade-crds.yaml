{{- /* Helm installs crds/ but never upgrades it. Hooks of one weight are made in Helm's order of kinds. */}}
{{- $hook := dict "helm.sh/hook" "pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kondor-upgrade-crds
  namespace: {{ .Release.Namespace | quote }}
  annotations: {{- toYaml $hook | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kondor-upgrade-crds
  annotations: {{- toYaml $hook | nindent 4 }}
rules:
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [pools.kondor.dev, accesspoints.kondor.dev, jobbatches.kondor.dev]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kondor-upgrade-crds
  annotations: {{- toYaml $hook | nindent 4 }}
{{ include "kondor.grant" (list . "ClusterRole" "kondor-upgrade-crds" "kondor-upgrade-crds") }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: kondor-upgrade-crds
  namespace: {{ .Release.Namespace | quote }}
  annotations: {{- toYaml $hook | nindent 4 }}
spec:
  backoffLimit: 2
  template:
    metadata:
      labels:
        # Another name keeps the pod out of the operator's Service.
        app.kubernetes.io/name: kondor-upgrade-crds
        app.kubernetes.io/component: operator
    spec:
      {{- include "kondor.pod" . | nindent 6 }}
      serviceAccountName: kondor-upgrade-crds
      restartPolicy: Never
      containers:
      - name: install-crds
        {{- include "kondor.container" . | nindent 8 }}
        args: [install-crds]

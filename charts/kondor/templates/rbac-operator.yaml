apiVersion: v1
kind: ServiceAccount
metadata:
  name: kondor-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kondor.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kondor-operator
  labels: {{- include "kondor.labels" . | nindent 4 }}
rules:
- apiGroups: [kondor.dev]
  resources: [pools, accesspoints, jobbatches]
  verbs: [get, list, watch]
# For ttlSecondsAfterFinished.
- apiGroups: [kondor.dev]
  resources: [jobbatches]
  verbs: [delete]
# For itemsFrom.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get]
- apiGroups: [kondor.dev]
  resources: [pools/status, accesspoints/status, jobbatches/status]
  verbs: [patch]
# Some clusters ask this of whoever sets an owner reference that blocks deletion.
- apiGroups: [kondor.dev]
  resources: [pools/finalizers, accesspoints/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch, patch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
# The queue API asks the API server what its caller may do.
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
# A daemon shows its pod's token to get a certificate.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  resourceNames: [v1alpha1.queue.kondor.dev]
  verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kondor-operator
  labels: {{- include "kondor.labels" . | nindent 4 }}
{{ include "kondor.grant" (list . "ClusterRole" "kondor-operator" "kondor-operator") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kondor-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kondor.labels" . | nindent 4 }}
rules:
- apiGroups: [apps]
  resources: [deployments, daemonsets]
  verbs: [get, list, watch, create, patch]
- apiGroups: [""]
  resources: [services, persistentvolumeclaims]
  verbs: [get, list, watch, create, patch]
# It moves the daemons off borrowed, burst and dead nodes, and looks up who asks for a certificate.
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, delete]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [kondor-credentials]
  verbs: [get, list, watch, patch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [kondor-operator]
  verbs: [get, patch]
# RBAC can't narrow a create to one name.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kondor-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kondor.labels" . | nindent 4 }}
{{ include "kondor.grant" (list . "Role" "kondor-operator" "kondor-operator") }}
---
# The queue API reads the CA by which it knows the API server.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kondor-operator-auth-reader
  namespace: kube-system
  labels: {{- include "kondor.labels" . | nindent 4 }}
{{ include "kondor.grant" (list . "Role" "extension-apiserver-authentication-reader" "kondor-operator") }}

{{- if .Values.controller.enabled }}
{{- $name := printf "%s-controller" (include "tunery.name" .) }}
{{- $role := ternary "Role" "ClusterRole" .Values.singleNamespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "tunery.metadata" (list . "controller") | nindent 2 }}
automountServiceAccountToken: false
---
# What the controller needs wherever experiments run.
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}
{{- $metadata := include "tunery.metadata" (list . "controller") | fromYaml }}
{{- if not .Values.singleNamespace }}{{ $metadata = omit $metadata "namespace" }}{{ end }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  - apiGroups: [kubeflow.org]
    resources: [experiments]
    verbs: [get, list, watch, patch]
  - apiGroups: [kubeflow.org]
    resources: [trials]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [kubeflow.org]
    resources: [suggestions]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [kubeflow.org]
    resources: [experiments/status, trials/status, suggestions/status]
    verbs: [patch, update]
  # For owner references that block the owner's deletion.
  - apiGroups: [kubeflow.org]
    resources: [experiments/finalizers, trials/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods/log, configmaps]
    verbs: [get]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch, create]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, delete]
  {{- range .Values.controller.workloadKinds }}
  - apiGroups: [{{ quote .group }}]
    resources: [{{ quote .resource }}]
    verbs: [get, list, watch, create, patch, delete]
  {{- range .through }}
  - apiGroups: [{{ quote .group }}]
    resources: [{{ quote .resource }}]
    verbs: [get]
  {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $role }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "tunery.metadata" (list . "leader-election") | nindent 2 }}
rules:
  # RBAC cannot limit a creation by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [tunery-controller]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "tunery.metadata" (list . "leader-election") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "tunery.name" . }}-leader-election}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
{{- end }}

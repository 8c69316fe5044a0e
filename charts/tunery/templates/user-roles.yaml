{{- if .Values.rbac.userRoles }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "tunery.name" . }}-view
  labels:
    {{- include "tunery.labels" (list . "user-roles") | nindent 4 }}
    {{- range list "view" "edit" "admin" }}
    rbac.authorization.k8s.io/aggregate-to-{{ . }}: "true"
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-{{ . }}: "true"
    {{- end }}
rules:
  - apiGroups: [kubeflow.org]
    resources: [experiments, trials, suggestions]
    verbs: [get, list, watch]
---
# Only the controller writes trials, suggestions and any status.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "tunery.name" . }}-edit
  labels:
    {{- include "tunery.labels" (list . "user-roles") | nindent 4 }}
    {{- range list "edit" "admin" }}
    rbac.authorization.k8s.io/aggregate-to-{{ . }}: "true"
    rbac.authorization.kubeflow.org/aggregate-to-kubeflow-{{ . }}: "true"
    {{- end }}
rules:
  - apiGroups: [kubeflow.org]
    resources: [experiments]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [kubeflow.org]
    resources: [trials]
    verbs: [get, list, watch, delete, deletecollection]
  - apiGroups: [kubeflow.org]
    resources: [suggestions]
    verbs: [get, list, watch]
{{- end }}

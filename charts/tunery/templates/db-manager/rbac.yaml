{{- with .Values.rbac.dbManagerUsers }}
{{- $name := include "tunery.name" $ }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "tunery.metadata" (list $ "db-manager-user") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [services]
    resourceNames: [{{ $name }}-db-manager, katib-db-manager]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "tunery.metadata" (list $ "db-manager-user") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-db-manager-user}
subjects: {{ toJson . }}
{{- end }}

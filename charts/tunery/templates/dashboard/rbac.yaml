{{- if .Values.dashboard.enabled }}
{{- $metadata := include "tunery.metadata" (list . "dashboard") | fromYaml }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- toYaml $metadata | nindent 2 }}
automountServiceAccountToken: false
{{- if not .Values.singleNamespace }}
---
# It needs the names of namespaces to try a viewer's token on. All else is read with that token.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- toYaml (omit $metadata "namespace") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- toYaml (omit $metadata "namespace") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $metadata.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $metadata.name }}, namespace: {{ quote .Release.Namespace }}}
{{- end }}
{{- end }}

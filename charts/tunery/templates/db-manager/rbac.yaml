{{- /* It finds the pod that calls, and the namespace of the trial that the call is about. */}}
{{- define "tunery.db-manager.rules" -}}
- {apiGroups: [""], resources: [pods], verbs: [get, list]}
- {apiGroups: [kubeflow.org], resources: [trials], verbs: [get, list, watch]}
{{- end }}

{{- $name := include "tunery.name" . }}
{{ include "tunery.serviceAccount" (list . "db-manager") }}
{{- include "tunery.role" (dict "root" . "component" "db-manager" "clusterWide" (not .Values.singleNamespace) "rules" (include "tunery.db-manager.rules" .)) }}
---
# This port gives a trial's points only to someone who can read that Trial.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "tunery.metadata" (list . "points-reader") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["https:{{ $name }}-db-manager:6791"]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "tunery.metadata" (list . "points-reader") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-points-reader}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}

{{- if .Values.dashboard.enabled }}
{{ include "tunery.serviceAccount" (list . "dashboard") }}
{{- if not .Values.singleNamespace }}
{{- /* It needs the names of namespaces to try a viewer's token on. All else is read with that token. */}}
{{- include "tunery.role" (dict "root" . "component" "dashboard" "clusterWide" true "rules" `- {apiGroups: [""], resources: [namespaces], verbs: [list]}`) }}
{{- end }}
{{- end }}

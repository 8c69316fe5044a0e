{{- define "tunery.uninstall.pod" -}}
{{- $labels := printf "app.kubernetes.io/instance=%s,app.kubernetes.io/component=controller" .Release.Name }}
{{- $arguments := list (printf "--db-manager=%s" (include "tunery.dbManager" .)) (printf "--controller-labels=%s" $labels) }}
{{- if .Values.singleNamespace }}{{ $arguments = append $arguments (printf "--only-namespace=%s" .Release.Namespace) }}{{ end }}
{{- include "tunery.hook.pod" (list . "uninstall" $arguments) }}
{{- end }}

{{- define "tunery.uninstall.rules" -}}
- {apiGroups: [kubeflow.org], resources: [experiments, experiments/status, trials], verbs: [get, list, patch]}
- {apiGroups: [""], resources: [pods], verbs: [list]}
- {apiGroups: [apps], resources: [deployments], verbs: [list]}
{{- end }}

{{- if .Values.controller.enabled }}
{{ include "tunery.hook" (list . "uninstall" "post-delete") }}
{{- include "tunery.role" (dict "root" . "component" "uninstall" "clusterWide" (not .Values.singleNamespace) "rules" (include "tunery.uninstall.rules" .) "annotations" (include "tunery.hook.annotations" "post-delete" | fromYaml)) }}
{{- end }}

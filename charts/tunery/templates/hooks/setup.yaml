{{- define "tunery.setup.pod" -}}
{{- $arguments := list (printf "--name=%s" (include "tunery.name" .)) }}
{{- if and .Values.mysql.enabled (not .Values.mysql.existingSecret) }}{{ $arguments = append $arguments "--mysql" }}{{ end }}
{{- if .Values.mysql.enabled }}{{ $arguments = append $arguments (printf "--storage=%s" .Values.mysql.storage.size) }}{{ end }}
{{- if .Values.crds.install }}{{ $arguments = append $arguments "--crds" }}{{ end }}
{{- include "tunery.hook.pod" (list . "setup" $arguments) }}
{{- end }}

{{- define "tunery.setup.rules" -}}
{{- $name := include "tunery.name" . }}
- {apiGroups: [""], resources: [secrets], verbs: [create]}
- {apiGroups: [""], resources: [secrets], resourceNames: [{{ $name }}-credentials, {{ $name }}-mysql], verbs: [get]}
- {apiGroups: [""], resources: [persistentvolumeclaims], resourceNames: [data-{{ $name }}-mysql-0], verbs: [get, patch]}
- {apiGroups: [apps], resources: [statefulsets], resourceNames: [{{ $name }}-mysql], verbs: [get, delete]}
{{- end }}

{{- $events := "pre-install,pre-upgrade" }}
{{- $role := dict "root" . "component" "setup" "annotations" (include "tunery.hook.annotations" $events | fromYaml) }}
{{ include "tunery.hook" (list . "setup" $events) }}
{{- include "tunery.role" (merge (dict "rules" (include "tunery.setup.rules" .)) $role) }}
{{- if .Values.crds.install }}
{{- $rule := "- {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [katib.kubeflow.org], verbs: [get]}" }}
{{- include "tunery.role" (merge (dict "rules" $rule "clusterWide" true) $role) }}
{{- end }}

{{- define "tunery.controller.config" -}}
namespace: {{ .Release.Namespace | quote }}
{{- if .Values.singleNamespace }}
watchNamespaces: [{{ .Release.Namespace | quote }}]
{{- end }}
dbManager: {{ include "tunery.dbManager" . }}
credentials: /var/run/tunery/credentials
tls: {{ .Values.tls.enabled }}
networkPolicies: {{ .Values.networkPolicy.enabled }}
image: {{ include "tunery.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
purgePatienceSeconds: {{ .Values.controller.purgePatienceSeconds }}
workloadKinds:
  {{- range .Values.controller.workloadKinds }}
  - {{ pick . "group" "kind" | toJson }}
  {{- end }}
suggestion:
  {{- $containers := list }}
  {{- range list "suggestion" "early-stopping" }}
    {{- $containers = append $containers (dict "name" . "resources" ($.Values.suggestion.resources | default dict)) }}
  {{- end }}
  podTemplate:
    {{- include "tunery.scheduled" (list . .Values.suggestion (dict "spec" (dict "containers" $containers))) | nindent 4 }}
  algorithms: {{ .Values.suggestion.algorithms | default dict | toJson }}
  volumeClaim: {{ .Values.suggestion.volumeClaim | default dict | toJson }}
trial:
  podTemplate:
    spec:
      {{- $spec := dict }}
      {{- range $key, $value := pick .Values.global "tolerations" "imagePullSecrets" }}
        {{- if $value }}{{ $_ := set $spec $key $value }}{{ end }}
      {{- end }}
      {{- toYaml $spec | nindent 6 }}
  sidecar: {{ .Values.sidecar | toJson }}
{{- end }}

{{- if .Values.controller.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "tunery.metadata" (list . "controller") | nindent 2 }}
data:
  config.yaml: |
    {{- include "tunery.controller.config" . | nindent 4 }}
{{- end }}

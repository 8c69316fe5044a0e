{{/* What every object's name begins with. A StatefulSet's name must stay well under 63 characters. */}}
{{- define "tunery.name" -}}
{{ ternary .Release.Name (printf "%s-tunery" .Release.Name) (contains "tunery" .Release.Name) | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "tunery.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "tunery.mysql.secret" -}}
{{ .Values.mysql.existingSecret | default (printf "%s-mysql" (include "tunery.name" .)) }}
{{- end }}

{{/* The operator and its experiments know a release by this address. */}}
{{- define "tunery.dbManager" -}}
{{ include "tunery.name" . }}-db-manager.{{ .Release.Namespace }}:6789
{{- end }}

{{/* A volume with some keys of the Secret that the setup Job makes. Takes (list $ KEY...). */}}
{{- define "tunery.credentials" -}}
{{- $items := list }}
{{- range rest . }}{{ $items = append $items (dict "key" . "path" .) }}{{ end }}
{{- dict "name" "credentials" "secret" (dict "secretName" (printf "%s-credentials" (include "tunery.name" (first .))) "items" $items) | toJson }}
{{- end }}

{{/* The rest take (list $ COMPONENT). */}}

{{- define "tunery.selector" -}}
app.kubernetes.io/name: tunery
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "tunery.labels" -}}
{{ include "tunery.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "tunery.metadata" -}}
name: {{ include "tunery.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "tunery.labels" . | nindent 2 }}
{{- end }}

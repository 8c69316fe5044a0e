{{/* What every object's name begins with. A StatefulSet's name must stay well under 63 characters. */}}
{{- define "tunery.name" -}}
{{ ternary .Release.Name (printf "%s-tunery" .Release.Name) (contains "tunery" .Release.Name) | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "tunery.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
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

{{- if .Values.monitoring.serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "tunery.metadata" (list . "monitoring") | nindent 2 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: tunery
      app.kubernetes.io/instance: {{ quote .Release.Name }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [controller, db-manager]}
  endpoints:
    # The operator's `namespace` is an experiment's, and must not give way to its own.
    - {port: http, honorLabels: true}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "tunery.metadata" (list . "monitoring") | nindent 2 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- $rules := .Files.Get "files/alerts.yaml" | replace "job=\"tunery-" (printf "job=\"%s-" (include "tunery.name" .)) | fromYaml }}
  {{- if not .Values.controller.enabled }}{{ $_ := set $rules "groups" (rest $rules.groups) }}{{ end }}
  {{- toYaml $rules | nindent 2 }}
{{- end }}

{{- define "tunery.dashboard.pod" -}}
{{- $name := include "tunery.name" . }}
{{- $service := printf "%s-dashboard" $name }}
{{- $namespace := .Release.Namespace -}}
spec:
  serviceAccountName: {{ $service }}
  automountServiceAccountToken: true
  containers:
    - name: dashboard
      image: {{ include "tunery.image" . | quote }}
      args:
        - serve
        - dashboard
        - --listen=0.0.0.0:6790
        - --db-manager={{ $name }}-db-manager.{{ $namespace }}:6789
        {{- if .Values.singleNamespace }}
        - --namespace={{ $namespace }}
        {{- end }}
        - --allow-host={{ $service }}
        {{- range list "" ".svc" ".svc.cluster.local" }}
        - --allow-host={{ $service }}.{{ $namespace }}{{ . }}
        {{- end }}
        {{- range .Values.dashboard.hosts }}
        - --allow-host={{ . }}
        {{- end }}
      ports:
        - {name: http, containerPort: 6790}
      startupProbe:
        httpGet: {port: http, path: /}
        periodSeconds: 2
        timeoutSeconds: 5
        failureThreshold: 150
      livenessProbe:
        httpGet: {port: http, path: /}
        timeoutSeconds: 10
        failureThreshold: 6
      resources: {{ toJson .Values.dashboard.resources }}
{{- end }}

{{- if .Values.dashboard.enabled }}
{{ include "tunery.deployment" (list . "dashboard" .Values.dashboard) }}
{{- end }}

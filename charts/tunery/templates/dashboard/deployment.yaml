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
        # Viewers send their Kubernetes tokens, so plain HTTP is for port-forwards alone.
        - --listen=127.0.0.1:6790
        - --tls-listen=0.0.0.0:7790
        - --tls-cert=/var/run/tunery/credentials/dashboard.crt
        - --tls-key=/var/run/tunery/credentials/dashboard.key
        - --db-manager={{ include "tunery.dbManager" . }}
        {{- if .Values.singleNamespace }}
        - --namespace={{ $namespace }}
        {{- end }}
        {{- if .Values.dashboard.steer }}
        - --steer
        {{- end }}
        - --allow-host={{ $service }}
        {{- range list "" ".svc" ".svc.cluster.local" }}
        - --allow-host={{ $service }}.{{ $namespace }}{{ . }}
        {{- end }}
        {{- range .Values.dashboard.hosts }}
        - --allow-host={{ . }}
        {{- end }}
      ports:
        - {name: https, containerPort: 7790}
      startupProbe:
        httpGet: {port: https, scheme: HTTPS, path: /}
        periodSeconds: 2
        timeoutSeconds: 5
        failureThreshold: 150
      livenessProbe:
        httpGet: {port: https, scheme: HTTPS, path: /}
        timeoutSeconds: 10
        failureThreshold: 6
      resources: {{ toJson .Values.dashboard.resources }}
      volumeMounts:
        - {name: credentials, mountPath: /var/run/tunery/credentials, readOnly: true}
  volumes:
    - {{ include "tunery.credentials" (list . "dashboard.crt" "dashboard.key") }}
{{- end }}

{{- if .Values.dashboard.enabled }}
{{ include "tunery.deployment" (list . "dashboard" .Values.dashboard) }}
{{- end }}

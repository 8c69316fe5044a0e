{{- define "tunery.controller.pod" -}}
metadata:
  annotations:
    # The controller reads its configuration once.
    checksum/config: {{ include "tunery.controller.config" . | sha256sum | quote }}
    prometheus.io/scrape: "true"
    prometheus.io/port: "8080"
spec:
  serviceAccountName: {{ include "tunery.name" . }}-controller
  automountServiceAccountToken: true
  containers:
    - name: controller
      image: {{ include "tunery.image" . | quote }}
      args:
        - serve
        - controller
        - --config=/etc/tunery/config.yaml
        - --listen=0.0.0.0:8080
        - --log-level={{ .Values.controller.logLevel }}
      ports:
        - {name: http, containerPort: 8080}
      startupProbe:
        httpGet: {path: /healthz, port: http}
        periodSeconds: 2
        timeoutSeconds: 5
        failureThreshold: 150
      livenessProbe:
        httpGet: {path: /healthz, port: http}
        timeoutSeconds: 10
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: http}
        periodSeconds: 3
        timeoutSeconds: 5
      resources: {{ toJson .Values.controller.resources }}
      volumeMounts:
        - {name: config, mountPath: /etc/tunery, readOnly: true}
        - {name: credentials, mountPath: /var/run/tunery/credentials, readOnly: true}
  volumes:
    - {{ include "tunery.credentials" (list . "signing-key" "ca.crt" "ca.key") }}
    - name: config
      configMap:
        name: {{ include "tunery.name" . }}-controller
{{- end }}

{{- if .Values.controller.enabled }}
{{ include "tunery.deployment" (list . "controller" .Values.controller) }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "tunery.metadata" (list . "controller") | nindent 2 }}
spec:
  selector:
    {{- include "tunery.selector" (list . "controller") | nindent 4 }}
  ports:
    - {name: http, port: 8080}
{{- end }}

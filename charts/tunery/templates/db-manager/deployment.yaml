{{- define "tunery.db-manager.pod" -}}
{{- $url := .Values.externalDatabase.url }}
{{- $password := .Values.externalDatabase.passwordSecret }}
{{- $ca := .Values.externalDatabase.caSecret }}
{{- if .Values.mysql.enabled }}
  {{- $url = printf "mysql://tunery@%s-mysql:3306/tunery" (include "tunery.name" .) }}
  {{- $password = dict "name" (include "tunery.mysql.secret" .) "key" "password" }}
{{- end -}}
metadata:
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8080"
spec:
  serviceAccountName: {{ include "tunery.name" . }}-db-manager
  automountServiceAccountToken: true
  containers:
    - name: db-manager
      image: {{ include "tunery.image" . | quote }}
      args:
        - serve
        - db-manager
        - --listen=0.0.0.0:6789
        # Katib's clients have neither TLS nor a token, so a caller is known by its pod.
        - --insecure
        - --cluster-credentials=/var/run/tunery/credentials
        {{- if .Values.singleNamespace }}
        - --only-namespace={{ .Release.Namespace }}
        {{- end }}
        {{- if not .Values.dbManager.checkCallers }}
        - --no-check-callers
        {{- end }}
        {{- if .Values.tls.enabled }}
        - --tls-listen=0.0.0.0:7789
        - --tls-cert=/var/run/tunery/credentials/db-manager.crt
        - --tls-key=/var/run/tunery/credentials/db-manager.key
        {{- if not .Values.tls.allowPlainText }}
        - --no-plain-text
        {{- end }}
        {{- end }}
        - --metrics-listen=0.0.0.0:8080
        - --log-level={{ .Values.dbManager.logLevel }}
      env:
        - {name: TUNERY_DB, value: {{ quote $url }}}
        {{- if $password.name }}
        - name: DB_PASSWORD
          valueFrom:
            secretKeyRef: {{ toJson $password }}
        {{- end }}
        {{- if $ca.name }}
        - {name: TUNERY_DB_SSLMODE, value: verify-full}
        - {name: TUNERY_DB_SSLROOTCERT, value: /etc/tunery/database/ca.crt}
        {{- else if and .Values.mysql.enabled .Values.tls.enabled }}
        - {name: TUNERY_DB_SSLMODE, value: verify-full}
        - {name: TUNERY_DB_SSLROOTCERT, value: /var/run/tunery/credentials/ca.crt}
        {{- else if or .Values.mysql.enabled (regexMatch "@katib-(mysql|postgres)[:/]" $url) }}
        # Katib's database has no certificate that could be verified, and the chart's has one only with TLS on.
        - {name: TUNERY_DB_SSLMODE, value: prefer}
        {{- end }}
      ports:
        - {name: grpc, containerPort: 6789}
        - {name: https-reads, containerPort: 6791}
        - {name: http, containerPort: 8080}
      startupProbe:
        grpc: {port: 6789}
        periodSeconds: 2
        timeoutSeconds: 5
        failureThreshold: 150
      livenessProbe:
        grpc: {port: 6789}
        timeoutSeconds: 10
        failureThreshold: 6
      # Under its own name, the service is healthy only while the database answers.
      readinessProbe:
        grpc: {port: 6789, service: api.v1.beta1.DBManager}
        periodSeconds: 3
        timeoutSeconds: 5
      resources: {{ toJson .Values.dbManager.resources }}
      volumeMounts:
        - {name: credentials, mountPath: /var/run/tunery/credentials, readOnly: true}
        {{- if $ca.name }}
        - {name: database-ca, mountPath: /etc/tunery/database, readOnly: true}
        {{- end }}
  volumes:
    - {{ include "tunery.credentials" (list . "signing-key" "ca.crt" "db-manager.crt" "db-manager.key") }}
  {{- if $ca.name }}
    - name: database-ca
      secret:
        secretName: {{ quote $ca.name }}
        items: [{key: {{ quote $ca.key }}, path: ca.crt}]
  {{- end }}
{{- end }}

{{ include "tunery.deployment" (list . "db-manager" .Values.dbManager) }}

{{- define "tunery.db-manager.pod" -}}
{{- $url := .Values.externalDatabase.url }}
{{- $password := .Values.externalDatabase.passwordSecret }}
{{- $ca := .Values.externalDatabase.caSecret }}
{{- if .Values.mysql.enabled }}
  {{- $url = printf "mysql://tunery@%s-mysql:3306/tunery" (include "tunery.name" .) }}
  {{- $password = dict "name" (include "tunery.mysql.secret" .) "key" "password" }}
{{- end -}}
spec:
  containers:
    - name: db-manager
      image: {{ include "tunery.image" . | quote }}
      args:
        - serve
        - db-manager
        - --listen=0.0.0.0:6789
        # Katib's clients have neither TLS nor a token.
        - --insecure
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
        {{- else if or .Values.mysql.enabled (regexMatch "@katib-(mysql|postgres)[:/]" $url) }}
        # The chart's database and Katib's have no certificate that could be verified.
        - {name: TUNERY_DB_SSLMODE, value: prefer}
        {{- end }}
      ports:
        - {name: grpc, containerPort: 6789}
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
  {{- if $ca.name }}
      volumeMounts:
        - {name: database-ca, mountPath: /etc/tunery/database, readOnly: true}
  volumes:
    - name: database-ca
      secret:
        secretName: {{ quote $ca.name }}
        items: [{key: {{ quote $ca.key }}, path: ca.crt}]
  {{- end }}
{{- end }}

{{ include "tunery.deployment" (list . "db-manager" .Values.dbManager) }}

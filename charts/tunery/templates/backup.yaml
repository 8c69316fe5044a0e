{{- /* The objects are saved first, so that each finished trial among them has its points in the dump. */}}
{{- define "tunery.backup.pod" -}}
spec:
  restartPolicy: Never
  serviceAccountName: {{ include "tunery.name" . }}-backup
  automountServiceAccountToken: true
  securityContext: {runAsUser: 65532, fsGroup: 65532, fsGroupChangePolicy: OnRootMismatch}
  initContainers:
    - name: objects
      image: {{ include "tunery.image" . | quote }}
      args:
        - chart-hook
        - backup
        - --file=/backups/partial/objects.yaml
        {{- if .Values.singleNamespace }}
        - --only-namespace={{ .Release.Namespace }}
        {{- end }}
      resources: {{ toJson .Values.hooks.resources }}
      volumeMounts: [{name: backups, mountPath: /backups}]
  containers:
    - name: points
      image: {{ ternary .Values.mysql.image (include "tunery.image" .) .Values.mysql.enabled | quote }}
      command:
        - bash
        - -euc
        - |
          set -o pipefail
          cd /backups
          {{- if .Values.mysql.enabled }}
          mysqldump --host={{ include "tunery.name" . }}-mysql --user=tunery --single-transaction --hex-blob \
            --no-tablespaces --set-gtid-purged=OFF \
            {{ if .Values.tls.enabled }}--ssl-mode=VERIFY_IDENTITY --ssl-ca=/var/run/tunery/credentials/ca.crt {{ end }}tunery |
            gzip > partial/points.sql.gz
          {{- end }}
          mv partial "$(date -u +%Y-%m-%dT%H%M%SZ)"
          printf '%s\n' [0-9]*T*Z | head -n -{{ .Values.backup.keep }} | while read -r old; do rm -r "$old"; done
      {{- if .Values.mysql.enabled }}
      env:
        - name: MYSQL_PWD
          valueFrom:
            secretKeyRef: {name: {{ include "tunery.mysql.secret" . | quote }}, key: password}
      {{- end }}
      resources: {{ toJson .Values.hooks.resources }}
      volumeMounts:
        - {name: backups, mountPath: /backups}
        - {name: credentials, mountPath: /var/run/tunery/credentials, readOnly: true}
  volumes:
    - name: backups
      persistentVolumeClaim: {claimName: {{ quote .Values.backup.claim }}}
    - {{ include "tunery.credentials" (list . "ca.crt") }}
{{- end }}

{{- if .Values.backup.enabled }}
{{- if not .Values.backup.claim }}{{ fail "backup.claim: name a PersistentVolumeClaim for the backups, on other storage than the database's" }}{{ end }}
{{ include "tunery.serviceAccount" (list . "backup") }}
{{- include "tunery.role" (dict "root" . "component" "backup" "clusterWide" (not .Values.singleNamespace) "rules" "- {apiGroups: [kubeflow.org], resources: [experiments, trials], verbs: [list]}") }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "tunery.metadata" (list . "backup") | nindent 2 }}
spec:
  schedule: {{ quote .Values.backup.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        {{- include "tunery.pod" (list . "backup" .Values.controller) | nindent 8 }}
{{- end }}

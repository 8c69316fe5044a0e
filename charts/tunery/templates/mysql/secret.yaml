{{- define "tunery.mysql.secret" -}}
{{ .Values.mysql.existingSecret | default (printf "%s-mysql" (include "tunery.name" .)) }}
{{- end }}

{{- if and .Values.mysql.enabled (not .Values.mysql.existingSecret) }}
{{- $name := include "tunery.mysql.secret" . }}
{{- $claim := printf "data-%s-0" $name }}
{{- $password := lookup "v1" "Secret" .Release.Namespace $name | dig "data" "password" "" }}
{{- if and (not $password) (lookup "v1" "PersistentVolumeClaim" .Release.Namespace $claim) }}
  {{- fail (printf "the database in the claim %s has a password, but its Secret %s is gone: restore the Secret, set mysql.existingSecret, or delete the claim with all its points" $claim $name) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "tunery.metadata" (list . "mysql") | nindent 2 }}
  annotations:
    # The volume outlives an uninstall, and is of no use without its password.
    helm.sh/resource-policy: keep
data:
  password: {{ $password | default (randAlphaNum 32 | b64enc) | quote }}
{{- end }}

{{- if and .Values.mysql.enabled .Values.networkPolicy.enabled }}
{{ include "tunery.networkPolicy" (list . "mysql") }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 3306}]
      from:
        {{- range compact (list "db-manager" (ternary "backup" "" .Values.backup.enabled)) }}
        - podSelector:
            matchLabels:
              {{- include "tunery.selector" (list $ .) | nindent 14 }}
        {{- end }}
{{- end }}

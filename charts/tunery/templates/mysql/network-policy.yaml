{{- if and .Values.mysql.enabled .Values.networkPolicy.enabled }}
{{ include "tunery.networkPolicy" (list . "mysql") }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 3306}]
      from:
        - podSelector:
            matchLabels:
              {{- include "tunery.selector" (list . "db-manager") | nindent 14 }}
{{- end }}

{{- if and .Values.controller.enabled .Values.networkPolicy.enabled }}
{{ include "tunery.networkPolicy" (list . "controller") }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8080}]
{{- end }}

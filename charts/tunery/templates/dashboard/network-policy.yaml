{{- if and .Values.dashboard.enabled .Values.networkPolicy.enabled }}
{{ include "tunery.networkPolicy" (list . "dashboard") }}
  policyTypes: [Ingress]
  {{- /* A rule with an empty `from` would admit everyone. */}}
  {{- with .Values.networkPolicy.dashboardClients }}
  ingress:
    - ports: [{port: 7790}]
      from: {{ toJson . }}
  {{- end }}
{{- end }}

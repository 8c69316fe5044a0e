{{- if .Values.networkPolicy.enabled }}
{{ include "tunery.networkPolicy" (list . "db-manager") }}
  policyTypes: [Ingress]
  ingress:
    # The API server, which passes users' reads on, has no pod that a rule could name.
    - ports: [{port: 6791}, {port: 8080}]
    - ports: [{port: 6789}, {port: 7789}]
      from:
        - podSelector:
            matchLabels:
              {{- include "tunery.selector" (list . "controller") | nindent 14 }}
        {{- if not .Values.controller.enabled }}
        - podSelector:
            matchLabels: {katib.kubeflow.org/component: controller}
        {{- end }}
        {{- range list "trial" "suggestion" }}
        - podSelector:
            matchExpressions:
              - {key: katib.kubeflow.org/{{ . }}, operator: Exists}
          {{- if not $.Values.singleNamespace }}
          namespaceSelector: {}
          {{- end }}
        {{- end }}
        {{- range .Values.networkPolicy.dbManagerClients }}
        - {{ toJson . }}
        {{- end }}
{{- end }}

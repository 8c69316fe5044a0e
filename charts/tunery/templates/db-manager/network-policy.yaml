{{- if .Values.networkPolicy.enabled }}
{{ include "tunery.networkPolicy" (list . "db-manager") }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 6789}]
      from:
        - podSelector:
            matchLabels:
              {{- include "tunery.selector" (list . "controller") | nindent 14 }}
        {{- if .Values.dashboard.enabled }}
        - podSelector:
            matchLabels:
              {{- include "tunery.selector" (list . "dashboard") | nindent 14 }}
        {{- end }}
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

{{- if and .Values.controller.enabled .Values.networkPolicy.enabled }}
{{ include "tunery.networkPolicy" (list . "controller") }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8080}]
---
# A policy holds in its own namespace only, so this covers the experiments that run beside the controller.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "tunery.metadata" (list . "suggestion") | nindent 2 }}
spec:
  podSelector:
    matchExpressions:
      - {key: katib.kubeflow.org/suggestion, operator: Exists}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 6789}, {port: 6788}]
      from:
        - podSelector:
            matchLabels:
              {{- include "tunery.selector" (list . "controller") | nindent 14 }}
{{- end }}

{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "tunery.metadata" (list . "dashboard") | nindent 2 }}
spec:
  selector:
    {{- include "tunery.selector" (list . "dashboard") | nindent 4 }}
  # A page that stays with one replica is sent only the trials that changed.
  sessionAffinity: ClientIP
  ports:
    - {name: https, port: 7790, appProtocol: https}
    # Only a port-forward gets an answer here.
    - {name: http, port: 6790}
{{- end }}

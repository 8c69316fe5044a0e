{{- $names := list (printf "%s-db-manager" (include "tunery.name" .)) }}
{{- if .Values.dbManager.katibService }}{{ $names = append $names "katib-db-manager" }}{{ end }}
{{- range $names }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ . }}
  namespace: {{ quote $.Release.Namespace }}
  labels:
    {{- include "tunery.labels" (list $ "db-manager") | nindent 4 }}
spec:
  selector:
    {{- include "tunery.selector" (list $ "db-manager") | nindent 4 }}
  ports:
    - {name: grpc, port: 6789}
    {{- if ne . "katib-db-manager" }}
    {{- if $.Values.tls.enabled }}
    - {name: tls, port: 7789}
    {{- end }}
    - {name: https-reads, port: 6791}
    - {name: http, port: 8080}
    {{- end }}
{{- end }}

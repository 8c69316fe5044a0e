{{/* A hook's Job with its service account. Takes (list $ COMPONENT EVENTS). Its pod is "tunery.COMPONENT.pod". */}}
{{- define "tunery.hook" -}}
{{- $component := slice . 0 2 }}
{{- $annotations := include "tunery.hook.annotations" (last .) | fromYaml }}
{{- include "tunery.serviceAccount" $component }}
  annotations: {{ toJson $annotations }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "tunery.metadata" $component | nindent 2 }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1" "helm.sh/hook-output-log-policy" "hook-failed") $annotations | toJson }}
spec:
  backoffLimit: 1
  # Where hooks are applied as plain objects, this lets the next version be applied too.
  ttlSecondsAfterFinished: 600
  template:
    {{- include "tunery.pod" (append $component (first .).Values.controller) | nindent 4 }}
{{- end }}

{{- define "tunery.hook.annotations" -}}
helm.sh/hook: {{ . }}
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{/* Takes (list $ COMPONENT ARGUMENTS). */}}
{{- define "tunery.hook.pod" -}}
spec:
  restartPolicy: Never
  serviceAccountName: {{ include "tunery.name" (first .) }}-{{ index . 1 }}
  automountServiceAccountToken: true
  containers:
    - name: {{ index . 1 }}
      image: {{ include "tunery.image" (first .) | quote }}
      args: {{ concat (list "chart-hook" (index . 1)) (last .) | toJson }}
      resources: {{ toJson (first .).Values.hooks.resources }}
{{- end }}

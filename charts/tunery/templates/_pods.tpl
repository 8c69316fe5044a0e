{{/*
A pod template that holds a component's scheduling values over the global ones, and those over `base`.
Takes (list $ COMPONENT_VALUES BASE_TEMPLATE).
*/}}
{{- define "tunery.scheduled" -}}
{{- $global := (index . 0).Values.global }}
{{- $own := index . 1 }}
{{- $template := mergeOverwrite (dict "metadata" dict "spec" dict) (index . 2) }}
{{- range $key := list "tolerations" "imagePullSecrets" "topologySpreadConstraints" }}
  {{- with concat (get $global $key | default list) (get $own $key | default list) | uniq }}
    {{- $_ := set $template.spec $key . }}
  {{- end }}
{{- end }}
{{- with $own.priorityClassName | default $global.priorityClassName }}
  {{- $_ := set $template.spec "priorityClassName" . }}
{{- end }}
{{- range $values := list (deepCopy $global) (deepCopy $own) }}
  {{- range $key, $field := dict "nodeSelector" "nodeSelector" "affinity" "affinity" "podSecurityContext" "securityContext" }}
    {{- with get $values $key }}{{ $_ := mergeOverwrite $template.spec (dict $field .) }}{{ end }}
  {{- end }}
  {{- range $key, $field := dict "podLabels" "labels" "podAnnotations" "annotations" }}
    {{- with get $values $key }}{{ $_ := mergeOverwrite $template.metadata (dict $field .) }}{{ end }}
  {{- end }}
{{- end }}
{{- toYaml $template }}
{{- end }}

{{/*
The whole pod template of one of the chart's components, at the restricted Pod Security level.
Takes (list $ COMPONENT COMPONENT_VALUES). What is particular to it is the template "tunery.COMPONENT.pod".
*/}}
{{- define "tunery.pod" -}}
{{- $root := index . 0 }}
{{- $component := list $root (index . 1) }}
{{- $base := include (printf "tunery.%s.pod" (index . 1)) $root | fromYaml }}
{{- with $base.Error }}{{ fail . }}{{ end }}
{{- $base = mergeOverwrite (include "tunery.podDefaults" $root | fromYaml) $base }}
{{- range concat $base.spec.containers ($base.spec.initContainers | default list) }}
  {{- $_ := mergeOverwrite . (include "tunery.containerDefaults" $root | fromYaml) }}
{{- end }}
{{- $pod := include "tunery.scheduled" (list $root (index . 2) $base) | fromYaml }}
{{- mergeOverwrite $pod (dict "metadata" (dict "labels" (include "tunery.selector" $component | fromYaml))) | toYaml }}
{{- end }}

{{- define "tunery.podDefaults" -}}
metadata:
  labels:
    # Kubeflow's namespace is in an Istio mesh, and trials and suggestion pods are outside it.
    sidecar.istio.io/inject: "false"
spec:
  automountServiceAccountToken: false
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "tunery.containerDefaults" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* A Deployment, with a disruption budget if it has a replica to spare. Takes what "tunery.pod" takes. */}}
{{- define "tunery.deployment" -}}
{{- $component := slice . 0 2 -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tunery.metadata" $component | nindent 2 }}
spec:
  replicas: {{ (last .).replicas }}
  selector:
    matchLabels:
      {{- include "tunery.selector" $component | nindent 6 }}
  template:
    {{- include "tunery.pod" . | nindent 4 }}
{{- if gt (int (last .).replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "tunery.metadata" $component | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "tunery.selector" $component | nindent 6 }}
{{- end }}
{{- end }}

{{/* The head of a component's NetworkPolicy, up to its rules. Takes (list $ COMPONENT). */}}
{{- define "tunery.networkPolicy" -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "tunery.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "tunery.selector" . | nindent 6 }}
{{- end }}

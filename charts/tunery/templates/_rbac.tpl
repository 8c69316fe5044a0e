{{/*
A role with its binding to a service account of the release. Takes a dict: root, component, rules, and if need be
clusterWide, account (another component's) and annotations.
*/}}
{{- define "tunery.role" -}}
{{- $metadata := include "tunery.metadata" (list .root .component) | fromYaml }}
{{- with .annotations }}{{ $_ := set $metadata "annotations" . }}{{ end }}
{{- $kind := "Role" }}
{{- if .clusterWide }}
  {{- $kind = "ClusterRole" }}
  {{- $metadata = omit $metadata "namespace" }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- .rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $metadata.name }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "tunery.name" .root }}-{{ .account | default .component }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "tunery.serviceAccount" -}}
apiVersion: v1
kind: ServiceAccount
automountServiceAccountToken: false
metadata:
  {{- include "tunery.metadata" . | nindent 2 }}
{{- end }}

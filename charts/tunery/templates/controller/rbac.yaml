{{- /* What the controller needs wherever experiments run. */}}
{{- define "tunery.controller.rules" -}}
- apiGroups: [kubeflow.org]
  resources: [experiments]
  verbs: [get, list, watch, patch]
- apiGroups: [kubeflow.org]
  resources: [trials]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [kubeflow.org]
  resources: [suggestions]
  verbs: [get, list, watch, create, patch]
- apiGroups: [kubeflow.org]
  resources: [experiments/status, trials/status, suggestions/status]
  verbs: [patch, update]
# For owner references that block the owner's deletion.
- apiGroups: [kubeflow.org]
  resources: [experiments/finalizers, trials/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, patch, delete]
- apiGroups: [""]
  resources: [pods/log, configmaps]
  verbs: [get]
- apiGroups: [""]
  resources: [services]
  verbs: [get, list, watch, create, delete]
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [get, create]
- apiGroups: [""]
  resources: [events]
  verbs: [list, watch, create]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch, create, delete]
{{- range .Values.controller.workloadKinds }}
- apiGroups: [{{ quote .group }}]
  resources: [{{ quote .resource }}]
  verbs: [get, list, watch, create, patch, delete]
{{- if eq .kind "TrainJob" }}
- apiGroups: [{{ quote .group }}]
  resources: [trainingruntimes, clustertrainingruntimes]
  verbs: [get]
{{- end }}
{{- range .through }}
- apiGroups: [{{ quote .group }}]
  resources: [{{ quote .resource }}]
  verbs: [get]
{{- end }}
{{- end }}
{{- if .Values.networkPolicy.enabled }}
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [create]
{{- end }}
{{- if .Values.tls.enabled }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
{{- end }}
{{- if not .Values.singleNamespace }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [katib.kubeflow.org]
  verbs: [get]
{{- end }}
{{- end }}

{{- define "tunery.controller.ownRules" -}}
# RBAC cannot limit a creation by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [tunery-controller]
  verbs: [get, update]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [tunery-pending-purges]
  verbs: [patch]
{{- end }}

{{- if .Values.controller.enabled }}
{{ include "tunery.serviceAccount" (list . "controller") }}
{{- include "tunery.role" (dict "root" . "component" "controller" "clusterWide" (not .Values.singleNamespace) "rules" (include "tunery.controller.rules" .)) }}
{{- include "tunery.role" (dict "root" . "component" "leader-election" "account" "controller" "rules" (include "tunery.controller.ownRules" .)) }}
{{- end }}

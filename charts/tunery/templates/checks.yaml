{{- /* Mistakes that values.schema.json cannot see, or cannot explain. */}}

{{- if not .Values.image.repository }}
  {{- fail "image.repository: build the project's Dockerfile, push the image, and give its name here" }}
{{- end }}

{{- $url := .Values.externalDatabase.url }}
{{- if and .Values.mysql.enabled $url }}
  {{- fail "externalDatabase.url is set, but so is mysql.enabled: set mysql.enabled=false to use your own database" }}
{{- else if not (or .Values.mysql.enabled $url) }}
  {{- fail "externalDatabase.url: with mysql.enabled=false, give a URL such as mysql://tunery@db.example:3306/tunery" }}
{{- else if regexMatch "^[^/]*//[^/@]*:.*@" $url }}
  {{- fail "externalDatabase.url holds a password, which everyone who can read pods would see: put it in a Secret, and name that in externalDatabase.passwordSecret" }}
{{- end }}

{{- /* A parent chart's globals arrive here too, so the schema has to let any key through. */}}
{{- if .Chart.IsRoot }}
  {{- $known := list "tolerations" "imagePullSecrets" "nodeSelector" "affinity" "topologySpreadConstraints" "priorityClassName" "podLabels" "podAnnotations" "podSecurityContext" }}
  {{- range keys .Values.global }}
    {{- if not (has . $known) }}
      {{- fail (printf "global.%s is not a value of this chart: global takes %s" . (join ", " $known)) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /* Only for an answer at once: under `helm template` this finds nothing, and the setup Job refuses. */}}
{{- if and .Values.crds.install (lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "katib.kubeflow.org") }}
  {{- fail "Katib is installed here, and Tunery's CRDs would replace its own: run `tunery preflight`, and see docs/moving-from-katib.md" }}
{{- end }}

{{- /* The operator creates workloads with its own rights. This checks that their author could have. */}}
{{- if and .Values.controller.enabled .Values.rbac.admissionPolicy .Values.rbac.userRoles }}
{{- $metadata := omit (include "tunery.metadata" (list . "authors") | fromYaml) "namespace" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [kubeflow.org], apiVersions: ["*"], resources: [experiments], operations: [CREATE, UPDATE]}
  matchConditions:
    # A parameter's value reaches the command, so any edit but a pause or a stop chooses what runs.
    - name: chooses-what-runs
      expression: >-
        oldObject == null ||
        !(object.spec.all(field, field == 'desiredState' || (field in oldObject.spec && object.spec[field] == oldObject.spec[field])) &&
          oldObject.spec.all(field, field == 'desiredState' || field in object.spec))
  variables:
    - name: written
      expression: >-
        object.spec.?trialTemplate.?trialSpec.?kind.orValue('Job') + '.' +
        object.spec.?trialTemplate.?trialSpec.?apiVersion.orValue('batch/v1').split('/')[0]
    - name: kinds
      expression: >-
        {
        {{- range .Values.controller.workloadKinds }}
          '{{ .kind }}.{{ .group | default "v1" }}': ['{{ .group }}', '{{ .resource }}'],
        {{- end }}
        }
    # A ConfigMap's template cannot be seen from here. Whoever may create Jobs can run any pod.
    - name: workload
      expression: "variables.written in variables.kinds ? variables.kinds[variables.written] : ['batch', 'jobs']"
    - name: configMap
      expression: object.spec.?trialTemplate.?configMap.?configMapName.orValue('')
  validations:
    - expression: authorizer.group(variables.workload[0]).resource(variables.workload[1]).namespace(request.namespace).check('create').allowed()
      messageExpression: "'its trials run as ' + variables.workload[1] + '.' + variables.workload[0] + ', which you may not create in this namespace'"
      reason: Forbidden
    - expression: >-
        variables.configMap == '' ||
        !(object.spec.trialTemplate.configMap.?configMapNamespace.orValue('') in ['', request.namespace]) ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMap).check('get').allowed()
      message: spec.trialTemplate.configMap names a ConfigMap that you may not read
      reason: Forbidden
    - expression: >-
        object.spec.?suggestion.?podTemplate.?spec.?containers.orValue([]).all(each, each.all(field, field in ['name', 'resources'])) ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('create').allowed()
      message: >-
        spec.suggestion.podTemplate sets more of a container than its resources, and you may not create Deployments in this namespace
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  policyName: {{ $metadata.name }}
  validationActions: [Deny]
{{- end }}

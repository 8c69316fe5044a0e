# Every container gets imagePullPolicy Never, also one that a webhook adds. The kubelet
# then never looks for a registry, and manifests that say Always run as they are.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: never-pull}
spec:
  reinvocationPolicy: IfNeeded
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  mutations:
  - patchType: ApplyConfiguration
    applyConfiguration:
      expression: >-
        Object{spec: Object.spec{containers: object.spec.containers.map(c,
          Object.spec.containers{name: c.name, imagePullPolicy: "Never"})}}
  - patchType: ApplyConfiguration
    applyConfiguration:
      expression: >-
        !has(object.spec.initContainers) ? Object{} :
        Object{spec: Object.spec{initContainers: object.spec.initContainers.map(c,
          Object.spec.initContainers{name: c.name, imagePullPolicy: "Never"})}}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: never-pull}
spec: {policyName: never-pull}

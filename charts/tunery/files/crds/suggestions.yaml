# Generated from the models by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: suggestions.kubeflow.org
  labels:
    app.kubernetes.io/name: tunery
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  group: kubeflow.org
  scope: Namespaced
  names:
    kind: Suggestion
    plural: suggestions
    singular: suggestion
    categories:
    - all
    - kubeflow
    - katib
    - tunery
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: State
      type: string
      jsonPath: .status.conditions[-1:].type
    - name: Status
      type: string
      jsonPath: .status.conditions[-1:].status
    - name: Algorithm
      type: string
      jsonPath: .spec.algorithm.algorithmName
    - name: Requested
      type: integer
      jsonPath: .spec.requests
    - name: Given
      type: integer
      jsonPath: .status.suggestionCount
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: The state of an experiment's suggestion service. The operator writes it.
        type: object
        required:
        - spec
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              algorithm:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  algorithmName:
                    description: '`tunery algorithms` lists them, with their settings.'
                    type: string
                  algorithmSettings:
                    description: The algorithm's settings.
                    type: array
                    items:
                      description: A parameter's assignment, or an algorithm's setting.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        name:
                          type: string
                        value:
                          type: string
              earlyStopping:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  algorithmName:
                    description: '`tunery algorithms` lists them, with their settings.'
                    type: string
                  algorithmSettings:
                    description: The algorithm's settings.
                    type: array
                    items:
                      description: A parameter's assignment, or an algorithm's setting.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        name:
                          type: string
                        value:
                          type: string
              requests:
                description: How many suggestions have been asked for.
                type: integer
              resumePolicy:
                type: string
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              startTime:
                type: string
              completionTime:
                type: string
              conditions:
                description: The current state goes last. A true Waiting condition says what holds things up.
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    lastUpdateTime:
                      type: string
                    lastTransitionTime:
                      type: string
              suggestionCount:
                description: How many have been given.
                type: integer

# Generated from the models by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trials.kubeflow.org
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
    kind: Trial
    plural: trials
    singular: trial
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
    - name: Reason
      type: string
      jsonPath: .status.conditions[-1:].reason
    - name: Metric
      type: string
      jsonPath: .status.observation.metrics[0].name
    - name: Latest
      type: string
      jsonPath: .status.observation.metrics[0].latest
    - name: Min
      type: string
      jsonPath: .status.observation.metrics[0].min
      priority: 1
    - name: Max
      type: string
      jsonPath: .status.observation.metrics[0].max
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Waiting
      type: string
      jsonPath: .status.conditions[?(@.type=="Waiting")].message
    - name: Message
      type: string
      jsonPath: .status.conditions[-1:].message
      priority: 1
    schema:
      openAPIV3Schema:
        description: One run of an experiment's template, with one value for each parameter. The operator writes it.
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
            description: Written by the controller, from the experiment and one suggestion.
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              objective:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  type:
                    description: Whether lower or higher values are better.
                    type: string
                  objectiveMetricName:
                    description: The metric to optimise, as the trial reports it.
                    type: string
                  goal:
                    description: The experiment ends once a trial reaches this.
                    type: number
                  additionalObjectives:
                    description: More metrics to optimise. The status then holds the Pareto front.
                    type: array
                    items:
                      description: One of the metrics that are optimised.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        type:
                          description: Whether lower or higher values are better.
                          type: string
                        metricName:
                          description: The metric, as the trial reports it.
                          type: string
                        goal:
                          description: The experiment ends once one trial reaches every goal that is stated.
                          type: number
                  constraints:
                    description: Limits on reported metrics. Only a trial that keeps them all can be the best.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        metricName:
                          description: The metric, as the trial reports it.
                          type: string
                        min:
                          description: Its lowest feasible value.
                          type: number
                        max:
                          description: Its highest feasible value.
                          type: number
                  additionalMetricNames:
                    description: Other metrics to record.
                    type: array
                    items:
                      type: string
                  metricStrategies:
                    description: Makes a metric's lowest, highest or latest value stand for the trial. Without one, a metric has its value at the trial's best evaluation; with several objectives, at the last.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        name:
                          description: The objective's metric, or an additional one.
                          type: string
                        value:
                          description: Which of the metric's points stands for the trial.
                          type: string
                  stepMetricName:
                    description: The name of the number that counts a trial's steps, on the lines of its metrics. By default `epoch`, else `step`.
                    type: string
              parameterAssignments:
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
              runSpec:
                description: The workload, with every placeholder replaced.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              retainRun:
                description: Keep the workload once the trial has ended.
                type: boolean
              metricsCollector:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  collector:
                    description: What collects the metrics.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      kind:
                        description: '`StdOut` reads the trial''s output, `File` a file, `TensorFlowEvent` TensorBoard''s event files and `PrometheusMetric` an HTTP endpoint. With `Push` the trial reports by itself, and with `Custom` a container of yours does.'
                        type: string
                      customCollector:
                        description: 'For `Custom`: the Kubernetes container to add to the trial''s pod.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                  source:
                    description: Where it finds them.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      fileSystemPath:
                        description: 'For `File`, `TensorFlowEvent` and `Custom`: the file or folder to read.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          path:
                            description: Where the trial writes. By default `/var/log/katib/metrics.log` for `File`, and `/var/log/katib/tfevent/` for `TensorFlowEvent`. It may be relative to the trial's working folder, and for `File` it may hold a `*`.
                            type: string
                          kind:
                            description: What the path names. By default `Directory` for `TensorFlowEvent`, else `File`.
                            type: string
                          format:
                            description: 'For `File`: lines of text (the default), a JSON object on each line, or CSV.'
                            type: string
                      httpGet:
                        description: 'For `PrometheusMetric`: the endpoint.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          path:
                            description: The path to request.
                            type: string
                          port:
                            description: The port that the trial listens on.
                            type: integer
                          host:
                            description: The host to ask; by default the trial's own.
                            type: string
                          scheme:
                            description: How to connect.
                            type: string
                          httpHeaders:
                            description: Sent with each request.
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                name:
                                  description: The header's name.
                                  type: string
                                value:
                                  description: The header's value.
                                  type: string
                      filter:
                        description: How to find metrics in lines of text.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          metricsFormat:
                            description: 'Regular expressions in Go''s syntax: group 1 is the metric''s name, group 2 its value. Without them, `name=value`, `name: value` and JSON are read.'
                            type: array
                            items:
                              type: string
              primaryContainerName:
                type: string
              primaryPodLabels:
                type: object
                additionalProperties:
                  type: string
              successCondition:
                type: string
              failureCondition:
                type: string
              earlyStoppingRules:
                type: array
                items:
                  description: It matches a trial whose metric `name`, by step `startStep`, compares so with `value`.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    name:
                      type: string
                    value:
                      type: string
                    comparison:
                      type: string
                    startStep:
                      type: integer
                    sufficient:
                      description: It stops a trial by itself. Other rules do so only if all of them match.
                      type: boolean
              wish:
                description: The wish that brought a trial.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  number:
                    description: That of the wish.
                    type: integer
                  ordinal:
                    description: The trial's place among its experiment's wished trials, from 0.
                    type: integer
                  replaces:
                    description: The trial that this one reruns.
                    type: string
                  repeats:
                    description: The finalist that this one repeats.
                    type: string
                  seed:
                    description: A repeat's `TUNERY_SEED`, from 1.
                    type: integer
                  position:
                    description: A repeat's place among those of its wish.
                    type: integer
              labels:
                description: From the suggestion service, which gets them back with the trial.
                type: object
                additionalProperties:
                  type: string
              revision:
                description: Its experiment's, when it started. Unset for 1.
                type: integer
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
              observation:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  metrics:
                    type: array
                    items:
                      description: '`min` and `max` are of the finite numbers among its points; `latest` is the last point by time.'
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        name:
                          type: string
                        min:
                          type: string
                        max:
                          type: string
                        latest:
                          type: string
              result:
                description: The one evaluation that stands for a trial.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  step:
                    description: The program's own count at that evaluation, or else its number, from 1. Unset for a returned value that no evaluation gave.
                    x-kubernetes-preserve-unknown-fields: true
                  metrics:
                    description: Each metric's value there.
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
                  evaluations:
                    description: How many evaluations of the objective the trial made.
                    type: integer
                  curve:
                    description: The objective's best value by evaluations 1, 2, 3, 4, 6, 8, 12 and so on, if the algorithm learns from curves.
                    type: array
                    items:
                      type: string
                  reported:
                    description: The objective was reported or returned, and not read from output.
                    type: boolean
                  whyNotStoppable:
                    description: Why early stopping could not have acted on this trial.
                    type: string
              attempt:
                description: Counts from 0. Only the last attempt is scored, unless it resumes others.
                type: integer
              launched:
                description: The current attempt's workload has been started.
                type: boolean
              retries:
                description: How often it was run again after a failure.
                type: integer
              queuedSeconds:
                description: Time spent queued again, which `maxTrialDuration` does not count.
                type: integer
              progress:
                description: Of a `resumable` trial, as it stood at its last interruption.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  firstAttempt:
                    description: The attempt with which its curve and checkpoint began.
                    type: integer
                  steps:
                    description: The most points with a step that its curve has had.
                    type: integer
                  lastStepTime:
                    description: The time of the last such point.
                    type: string
                  checkpoint:
                    description: Changes with the files of its checkpoint.
                    type: string
                  stalls:
                    description: How many interruptions in a row found it no further.
                    type: integer
              stop:
                description: A decision to stop a trial, recorded before its workload is touched.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  outcome:
                    type: string
                  reason:
                    type: string
                  message:
                    type: string
                  isRequest:
                    description: The trial is asked to end its training, and gets no signal.
                    type: boolean
              exitCode:
                description: Of the primary container.
                type: integer
              skippedLines:
                description: Lines of metrics that could not be read.
                type: integer
              lastOutput:
                description: The last lines that a failed workload wrote.
                type: string
              excluded:
                description: The user has taken it out of the results.
                type: boolean
              replacedBy:
                description: The rerun that has its place in the results.
                type: string
              superseded:
                description: A revision has taken it out of the results, and out of the budget.
                type: boolean
              ranWith:
                description: Its values for the parameters that later revisions have added.
                type: object
                additionalProperties:
                  type: string

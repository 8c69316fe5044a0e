# Generated from the models by `make crds`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: experiments.kubeflow.org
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
    kind: Experiment
    plural: experiments
    singular: experiment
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
    - name: Running
      type: integer
      jsonPath: .status.trialsRunning
    - name: Succeeded
      type: integer
      jsonPath: .status.trialsSucceeded
    - name: Failed
      type: integer
      jsonPath: .status.trialsFailed
    - name: Budget
      type: integer
      jsonPath: .spec.maxTrialCount
    - name: Best
      type: string
      jsonPath: .status.currentOptimalTrial.bestTrialName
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
        description: A search for the parameters that give the best value of a metric.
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
            required:
            - objective
            - trialTemplate
            x-kubernetes-preserve-unknown-fields: true
            properties:
              objective:
                description: What to optimise.
                type: object
                required:
                - type
                - objectiveMetricName
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  type:
                    description: Whether lower or higher values are better.
                    type: string
                    enum:
                    - minimize
                    - maximize
                  objectiveMetricName:
                    description: The metric to optimise, as the trial reports it.
                    type: string
                    minLength: 1
                    maxLength: 255
                  goal:
                    description: The experiment ends once a trial reaches this.
                    type: number
                  additionalObjectives:
                    description: More metrics to optimise. The status then holds the Pareto front.
                    type: array
                    maxItems: 7
                    items:
                      description: One of the metrics that are optimised.
                      type: object
                      required:
                      - type
                      - metricName
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        type:
                          description: Whether lower or higher values are better.
                          type: string
                          enum:
                          - minimize
                          - maximize
                        metricName:
                          description: The metric, as the trial reports it.
                          type: string
                          minLength: 1
                          maxLength: 255
                        goal:
                          description: The experiment ends once one trial reaches every goal that is stated.
                          type: number
                  constraints:
                    description: Limits on reported metrics. Only a trial that keeps them all can be the best.
                    type: array
                    maxItems: 16
                    items:
                      type: object
                      required:
                      - metricName
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        metricName:
                          description: The metric, as the trial reports it.
                          type: string
                          minLength: 1
                          maxLength: 255
                        min:
                          description: Its lowest feasible value.
                          type: number
                        max:
                          description: Its highest feasible value.
                          type: number
                  additionalMetricNames:
                    description: Other metrics to record.
                    type: array
                    maxItems: 1000
                    items:
                      type: string
                      minLength: 1
                      maxLength: 255
                  metricStrategies:
                    description: Makes a metric's lowest, highest or latest value stand for the trial. Without one, a metric has its value at the trial's best evaluation; with several objectives, at the last.
                    type: array
                    maxItems: 1024
                    items:
                      type: object
                      required:
                      - name
                      - value
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        name:
                          description: The objective's metric, or an additional one.
                          type: string
                          minLength: 1
                          maxLength: 255
                        value:
                          description: Which of the metric's points stands for the trial.
                          type: string
                          enum:
                          - min
                          - max
                          - latest
                  stepMetricName:
                    description: The name of the number that counts a trial's steps, on the lines of its metrics. By default `epoch`, else `step`.
                    type: string
                    minLength: 1
                    maxLength: 255
              parameters:
                description: The search space.
                type: array
                maxItems: 1000
                items:
                  type: object
                  required:
                  - name
                  - parameterType
                  - feasibleSpace
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    name:
                      description: What results and placeholders call it.
                      type: string
                      minLength: 1
                      maxLength: 255
                    parameterType:
                      description: A range of real or whole numbers, a list of numbers, or a list of anything.
                      type: string
                      enum:
                      - double
                      - int
                      - discrete
                      - categorical
                    feasibleSpace:
                      description: The values that it may take.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        min:
                          description: 'For `double` and `int`: the lowest value.'
                          x-kubernetes-preserve-unknown-fields: true
                        max:
                          description: 'For `double` and `int`: the highest value.'
                          x-kubernetes-preserve-unknown-fields: true
                        step:
                          description: The distance between values, counted from `min`.
                          x-kubernetes-preserve-unknown-fields: true
                        list:
                          description: 'For `discrete` and `categorical`: the values, kept as typed.'
                          type: array
                          items:
                            type: string
                        distribution:
                          description: How values are spread between `min` and `max`; `uniform` by default. `normal` is centred, with a sixth of the range as its deviation.
                          x-kubernetes-preserve-unknown-fields: true
                    default:
                      description: Your own guess, one of those values. The first trial runs the defaults.
                      x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - rule: '!(self.parameterType in [''double'', ''int'']) || size(self.feasibleSpace.?list.orValue([])) == 0'
                    message: a double or an int takes min and max; for a list, make it discrete or categorical
                    fieldPath: .feasibleSpace.list
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              parameterConditions:
                description: Parameters that are searched only when another one has certain values.
                type: array
                maxItems: 1000
                items:
                  type: object
                  required:
                  - parameter
                  - when
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    parameter:
                      description: The parameter that is searched only under this condition.
                      type: string
                      minLength: 1
                      maxLength: 255
                    when:
                      description: The parameter that it depends on.
                      type: string
                      minLength: 1
                      maxLength: 255
                    in:
                      description: The values of `when` that make it active.
                      type: array
                      minItems: 1
                      items:
                        type: string
                    min:
                      description: 'In place of `in`: the lowest such value.'
                      x-kubernetes-preserve-unknown-fields: true
                    max:
                      description: 'In place of `in`: the highest such value.'
                      x-kubernetes-preserve-unknown-fields: true
                    otherwise:
                      description: What its placeholder becomes while it is inactive. By default its option is left out of the command; elsewhere it is its `min`, or the first value of its list.
                      type: string
              initialPoints:
                description: Values for the first trials, by parameter. The algorithm fills in what is left out.
                type: array
                maxItems: 1000
                items:
                  type: object
                  additionalProperties:
                    type: string
              warmStart:
                description: Earlier results for the algorithm to learn from. Give any of `experiment`, `csv` and `results`.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  experiment:
                    description: An experiment of the same namespace, or a list of them. Their results, and those of their own warm starts, are copied at the start.
                    x-kubernetes-preserve-unknown-fields: true
                  csv:
                    description: A file with a column for each parameter and metric, relative to the manifest, or a list of them. `tunery run` reads them into `results`.
                    x-kubernetes-preserve-unknown-fields: true
                  results:
                    description: The results themselves.
                    type: array
                    maxItems: 500
                    items:
                      type: object
                      required:
                      - parameters
                      - metrics
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        parameters:
                          description: Each parameter's value.
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                        metrics:
                          description: The value of each objective and constrained metric.
                          type: object
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                        source:
                          description: The experiment, file or study that it came from.
                          type: string
                          maxLength: 255
                  defaults:
                    description: 'For parameters that the earlier results lack: the value that they ran with.'
                    type: object
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                  keep:
                    description: 'For parameters that the earlier results have and this search lacks: the value whose results count. It is required for each one that varied.'
                    type: object
                    additionalProperties:
                      type: string
                  ignore:
                    description: 'In place of `keep`: the parameters or columns whose values make no difference, such as a seed.'
                    type: array
                    maxItems: 1000
                    items:
                      type: string
                      minLength: 1
                      maxLength: 255
              nasConfig:
                description: The search space of an architecture search, in place of `parameters`.
                type: object
                required:
                - graphConfig
                - operations
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  graphConfig:
                    description: The network's outline.
                    type: object
                    required:
                    - numLayers
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      numLayers:
                        description: How many layers the network has.
                        type: integer
                        minimum: 1
                        maximum: 2147483647
                      inputSizes:
                        description: The shape of its input.
                        type: array
                        items:
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                      outputSizes:
                        description: The shape of its output.
                        type: array
                        items:
                          type: integer
                          minimum: 0
                          maximum: 2147483647
                  operations:
                    description: What a layer may be.
                    type: array
                    maxItems: 1000
                    items:
                      type: object
                      required:
                      - operationType
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        operationType:
                          description: What the training code calls it, such as `convolution`.
                          type: string
                          minLength: 1
                          maxLength: 255
                        parameters:
                          description: Each combination of their values is one candidate for a layer.
                          type: array
                          maxItems: 1000
                          items:
                            type: object
                            required:
                            - name
                            - parameterType
                            - feasibleSpace
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              name:
                                description: What results and placeholders call it.
                                type: string
                                minLength: 1
                                maxLength: 255
                              parameterType:
                                description: A range of real or whole numbers, a list of numbers, or a list of anything.
                                type: string
                                enum:
                                - double
                                - int
                                - discrete
                                - categorical
                              feasibleSpace:
                                description: The values that it may take.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  min:
                                    description: 'For `double` and `int`: the lowest value.'
                                    x-kubernetes-preserve-unknown-fields: true
                                  max:
                                    description: 'For `double` and `int`: the highest value.'
                                    x-kubernetes-preserve-unknown-fields: true
                                  step:
                                    description: The distance between values, counted from `min`.
                                    x-kubernetes-preserve-unknown-fields: true
                                  list:
                                    description: 'For `discrete` and `categorical`: the values, kept as typed.'
                                    type: array
                                    items:
                                      type: string
                                  distribution:
                                    description: How values are spread between `min` and `max`; `uniform` by default. `normal` is centred, with a sixth of the range as its deviation.
                                    x-kubernetes-preserve-unknown-fields: true
                              default:
                                description: Your own guess, one of those values. The first trial runs the defaults.
                                x-kubernetes-preserve-unknown-fields: true
              algorithm:
                description: What chooses the next trials; `bayesianoptimization` by default.
                type: object
                required:
                - algorithmName
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  algorithmName:
                    description: '`tunery algorithms` lists them, with their settings.'
                    type: string
                    minLength: 1
                    maxLength: 255
                  algorithmSettings:
                    description: The algorithm's settings.
                    type: array
                    maxItems: 1000
                    items:
                      description: A parameter's assignment, or an algorithm's setting.
                      type: object
                      required:
                      - name
                      - value
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        name:
                          type: string
                        value:
                          x-kubernetes-preserve-unknown-fields: true
              earlyStopping:
                description: What stops unpromising trials before their end.
                type: object
                required:
                - algorithmName
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  algorithmName:
                    description: '`tunery algorithms` lists them, with their settings.'
                    type: string
                    minLength: 1
                    maxLength: 255
                  algorithmSettings:
                    description: The algorithm's settings.
                    type: array
                    maxItems: 1000
                    items:
                      description: A parameter's assignment, or an algorithm's setting.
                      type: object
                      required:
                      - name
                      - value
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        name:
                          type: string
                        value:
                          x-kubernetes-preserve-unknown-fields: true
              trialTemplate:
                description: What a trial runs. Give one of `command`, `trialSpec` and `configMap`.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  trialSpec:
                    description: 'The workload that runs a trial: a Job or another kind, with placeholders.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      apiVersion:
                        type: string
                      kind:
                        type: string
                    required:
                    - apiVersion
                    - kind
                  configMap:
                    description: Where the workload is kept, in place of `trialSpec`.
                    type: object
                    required:
                    - configMapName
                    - templatePath
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      configMapName:
                        description: The ConfigMap's name.
                        type: string
                        minLength: 1
                        maxLength: 255
                      configMapNamespace:
                        description: Its namespace; by default the experiment's.
                        type: string
                        minLength: 1
                        maxLength: 255
                      templatePath:
                        description: The key in its `data` that holds the workload, as YAML.
                        type: string
                        minLength: 1
                        maxLength: 255
                  command:
                    description: 'The program and its arguments, in place of `trialSpec`: short for a one-container Job with `backoffLimit: 0`.'
                    type: array
                    minItems: 1
                    items:
                      type: string
                  image:
                    description: 'With `command`: the image, needed on a cluster.'
                    type: string
                  env:
                    description: 'With `command`: variables, as a mapping or as Kubernetes'' list.'
                    x-kubernetes-preserve-unknown-fields: true
                  resources:
                    description: 'With `command`: the container''s `requests` and `limits`.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  workingDir:
                    description: 'With `command`: the folder to run in. A cluster needs it for `outputs`.'
                    type: string
                  outputs:
                    description: Relative paths that each trial gets to itself, among its files. Every other relative path still finds yours. A relative collector path implies its first folder.
                    type: array
                    maxItems: 100
                    items:
                      x-kubernetes-preserve-unknown-fields: true
                  config:
                    description: A YAML or JSON file, relative to the manifest. Each trial gets a copy with its parameters at their dotted names, and `${trialSpec.Config}` is the copy's path.
                    type: string
                  configText:
                    description: The text of `config`. `tunery run` reads it from the file; with kubectl, write it here.
                    type: string
                    maxLength: 262144
                  resumable:
                    description: The program goes on from what it finds in `TUNERY_CHECKPOINT_DIR`. That folder then outlives an interruption, and the next attempt continues the trial's curve.
                    type: boolean
                  trialParameters:
                    description: More names for placeholders. Each parameter also goes by its own name.
                    type: array
                    maxItems: 2000
                    items:
                      type: object
                      required:
                      - name
                      - reference
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        name:
                          description: The template says `${trialParameters.NAME}`.
                          type: string
                          minLength: 1
                          maxLength: 255
                        reference:
                          description: A parameter's name, or one of `${trialSpec.Name}`, `${trialSpec.Namespace}`, `${trialSpec.Kind}`, `${trialSpec.APIVersion}`, `${trialSpec.Config}`, `${trialSpec.Labels[KEY]}` and `${trialSpec.Annotations[KEY]}`.
                          type: string
                          minLength: 1
                          maxLength: 255
                        description:
                          description: A note for the reader.
                          type: string
                  verbatim:
                    description: Pass each item of `command` and `args` as it is written, even if Katib's shell would have changed it.
                    type: boolean
                  readsParams:
                    description: The program reads `TUNERY_PARAMS`, so a parameter need not be in any placeholder.
                    type: boolean
                  primaryContainerName:
                    description: The container that trains. Needed where its pod has several.
                    type: string
                  primaryPodLabels:
                    description: The labels of the pod whose metrics count. For Kubeflow's kinds, by default the master, or else the first worker.
                    type: object
                    additionalProperties:
                      type: string
                  successCondition:
                    description: A GJSON path that matches the workload once it has succeeded. Job and Kubeflow's kinds have a default.
                    type: string
                  failureCondition:
                    description: Likewise, once it has failed. It is checked first.
                    type: string
                  retain:
                    description: Keep the workload after its trial has ended.
                    type: boolean
                x-kubernetes-validations:
                - rule: '[has(self.command), has(self.trialSpec), has(self.configMap)].exists_one(given, given)'
                  message: give exactly one of command, trialSpec and configMap
                - rule: '!has(self.command) || has(self.image)'
                  message: on a cluster, command needs an image
                  fieldPath: .image
              metricsCollectorSpec:
                description: Where a trial's metrics come from; by default its output.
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
                        enum:
                        - StdOut
                        - File
                        - TensorFlowEvent
                        - PrometheusMetric
                        - Push
                        - Custom
                        - None
                      customCollector:
                        description: 'For `Custom`: the Kubernetes container to add to the trial''s pod.'
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - rule: self.?kind.orValue('') != 'Custom' || has(self.customCollector)
                      message: the kind Custom needs the container that collects
                      fieldPath: .customCollector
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
                            enum:
                            - File
                            - Directory
                          format:
                            description: 'For `File`: lines of text (the default), a JSON object on each line, or CSV.'
                            type: string
                            enum:
                            - TEXT
                            - JSON
                            - CSV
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
                            x-kubernetes-int-or-string: true
                          host:
                            description: The host to ask; by default the trial's own.
                            type: string
                          scheme:
                            description: How to connect.
                            type: string
                            enum:
                            - HTTP
                            - HTTPS
                          httpHeaders:
                            description: Sent with each request.
                            type: array
                            items:
                              type: object
                              required:
                              - name
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                name:
                                  description: The header's name.
                                  type: string
                                  minLength: 1
                                  maxLength: 255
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
                            maxItems: 100
                            items:
                              type: string
              revision:
                description: The version of this spec, from 1. Raise it to go on with a changed search or program. Each trial records the one that it ran under.
                type: integer
                minimum: 1
                maximum: 2147483647
              revisions:
                description: What each revision says about the trials before it.
                type: array
                maxItems: 1000
                items:
                  type: object
                  required:
                  - revision
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    revision:
                      description: The revision that this is about.
                      type: integer
                      minimum: 1
                      maximum: 2147483647
                    earlierResults:
                      description: Whether the results from before it still compete. It is required when the program changes. `Exclude` is stored as `Incomparable` if the objective changed.
                      type: string
                      enum:
                      - Compete
                      - Exclude
                      - Incomparable
                    ranWith:
                      description: 'For each parameter that it adds: the value that the earlier trials ran with.'
                      type: object
                      additionalProperties:
                        type: string
                    summary:
                      description: What it changed. Tunery fills this in.
                      type: string
              inputs:
                description: 'On this machine: corrections to the files that are watched for changes. It may be edited later.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  include:
                    description: Files, folders or patterns that trials read, beside what their command names.
                    type: array
                    maxItems: 100
                    items:
                      type: string
                  ignore:
                    description: Files, folders or patterns whose changes do not count.
                    type: array
                    maxItems: 100
                    items:
                      type: string
              parallelTrialCount:
                description: How many trials run at once. It may be edited later.
                type: integer
                minimum: 1
                maximum: 1000
              maxTrialCount:
                description: The experiment ends after this many trials. It may be edited later. Raising it continues an experiment that it has ended.
                type: integer
                minimum: 1
                maximum: 2147483647
              maxFailedTrialCount:
                description: The experiment fails once this many trials have failed or given no metrics. It may be edited later. Raising it continues an experiment that it has ended.
                type: integer
                minimum: 0
                maximum: 2147483647
              maxDuration:
                description: 'The experiment ends after this long, not counting pauses, outages and waiting: `90s`, `1h30m`, `2d` or a number of seconds. It may be edited later. Raising it continues an experiment that it has ended.'
                x-kubernetes-preserve-unknown-fields: true
              maxTrialDuration:
                description: A trial that runs for longer fails. Time in a queue does not count. It may be edited later.
                x-kubernetes-preserve-unknown-fields: true
              maxTrialsWithoutImprovement:
                description: The experiment ends once this many trials newer than the best have finished. It may be edited later. Raising it continues an experiment that it has ended.
                type: integer
                minimum: 1
                maximum: 2147483647
              maxTrialRetries:
                description: How many times a failed trial is run again. Interruptions and evictions do not count. It may be edited later.
                type: integer
                minimum: 0
                maximum: 2147483647
              desiredState:
                description: '`Paused` starts no new trial and lets the running ones finish. `Stopped` kills them and ends the experiment, keeping its results. `WishesOnly` is like `Stopped`, but first runs the trials of `wishes`. `tunery pause`, `resume` and `stop` set it. It may be edited later.'
                type: string
                enum:
                - Running
                - Paused
                - Stopped
                - WishesOnly
              wishes:
                description: Operations to carry out once, each under a name of your choice. `tunery enqueue`, `rerun`, `kill` and `exclude` add them. It may be edited later.
                type: object
                additionalProperties:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    enqueue:
                      description: Run this point next. The algorithm chooses the parameters that are left out.
                      type: object
                      additionalProperties:
                        type: string
                    rerun:
                      description: Run the points of these trials again, in place of their results.
                      type: array
                      maxItems: 1000
                      items:
                        type: string
                        minLength: 1
                        maxLength: 255
                    rerunFailed:
                      description: Rerun every trial that has failed or given no result so far.
                      type: boolean
                    confirm:
                      description: Repeat these trials beside their results, with other seeds.
                      type: object
                      required:
                      - trials
                      - repeats
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        trials:
                          description: The finalists.
                          type: array
                          minItems: 1
                          maxItems: 20
                          items:
                            type: string
                            minLength: 1
                            maxLength: 255
                        repeats:
                          description: How often each runs.
                          type: integer
                          minimum: 2
                          maximum: 100
                    kill:
                      description: End this trial for good.
                      type: string
                      minLength: 1
                      maxLength: 255
                    exclude:
                      description: Keep this trial out of the best, the front and the model.
                      type: string
                      minLength: 1
                      maxLength: 255
                    include:
                      description: Undo the exclusion of this trial.
                      type: string
                      minLength: 1
                      maxLength: 255
                  maxProperties: 1
                  x-kubernetes-validations:
                  - rule: has(self.enqueue) || has(self.rerun) || has(self.rerunFailed) || has(self.confirm) || has(self.kill) || has(self.exclude) || has(self.include)
                    message: give a wish one of enqueue, rerun, rerunFailed, confirm, kill, exclude, include
                maxProperties: 500
              resumePolicy:
                description: On a cluster, `LongRunning` keeps the suggestion service after the experiment's end. Raising `maxTrialCount` continues an experiment under any policy.
                type: string
                enum:
                - Never
                - LongRunning
                - FromVolume
              suggestion:
                description: 'On a cluster: the pod that serves this experiment''s algorithm. It may be edited later.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  podTemplate:
                    description: 'A Kubernetes pod template, laid over the chart''s defaults: tolerations, node selector, affinity, resources, annotations and security context.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
              tolerations:
                description: 'Always refused: an experiment has no tolerations of its own: set spec.suggestion.podTemplate.spec.tolerations for the suggestion pod, and tolerations in the pod template of spec.trialTemplate.trialSpec for the trials.'
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              nodeSelector:
                description: 'Always refused: an experiment has no nodeSelector of its own: set spec.suggestion.podTemplate.spec.nodeSelector for the suggestion pod, and nodeSelector in the pod template of spec.trialTemplate.trialSpec for the trials.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
              affinity:
                description: 'Always refused: an experiment has no affinity of its own: set spec.suggestion.podTemplate.spec.affinity for the suggestion pod, and affinity in the pod template of spec.trialTemplate.trialSpec for the trials.'
                type: object
                x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - rule: (has(self.parameters) && size(self.parameters) > 0) != has(self.nasConfig)
              message: give the search space as either parameters or nasConfig
            - rule: '!has(self.tolerations)'
              message: 'an experiment has no tolerations of its own: set spec.suggestion.podTemplate.spec.tolerations for the suggestion pod, and tolerations in the pod template of spec.trialTemplate.trialSpec for the trials'
              fieldPath: .tolerations
            - rule: '!has(self.nodeSelector)'
              message: 'an experiment has no nodeSelector of its own: set spec.suggestion.podTemplate.spec.nodeSelector for the suggestion pod, and nodeSelector in the pod template of spec.trialTemplate.trialSpec for the trials'
              fieldPath: .nodeSelector
            - rule: '!has(self.affinity)'
              message: 'an experiment has no affinity of its own: set spec.suggestion.podTemplate.spec.affinity for the suggestion pod, and affinity in the pod template of spec.trialTemplate.trialSpec for the trials'
              fieldPath: .affinity
          status:
            description: The counts are complete. The lists of trials hold only the newest.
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
              currentOptimalTrial:
                description: The best trial so far.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  bestTrialName:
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
              paretoFront:
                description: The feasible trials that no other one equals or beats in every objective.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  size:
                    type: integer
                  capped:
                    description: '`trials` holds only an even spread of the front.'
                    type: boolean
                  trials:
                    description: By the first objective, best first.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        name:
                          type: string
                        objectives:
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
              confirmation:
                description: What the repeats of the best trials say.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  finalists:
                    description: The leader first.
                    type: array
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        name:
                          type: string
                        value:
                          description: Of the first objective, over its repeats.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            count:
                              type: integer
                            mean:
                              type: number
                            standardError:
                              type: number
                        behind:
                          description: By how much it trails the leader, by seed.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            count:
                              type: integer
                            mean:
                              type: number
                            standardError:
                              type: number
                        unusable:
                          description: Repeats that diverged or broke a constraint.
                          type: integer
                        failed:
                          description: Repeats that gave no result.
                          type: integer
                  winner:
                    description: If it is set, it is the best trial.
                    type: string
                  unfinished:
                    description: How many repeats are under way or interrupted.
                    type: integer
              trials:
                description: How many there are, in any state.
                type: integer
              trialsPending:
                type: integer
              trialsRunning:
                type: integer
              trialsSucceeded:
                type: integer
              trialsFailed:
                type: integer
              trialsKilled:
                type: integer
              trialsEarlyStopped:
                type: integer
              trialMetricsUnavailable:
                type: integer
              trialsInfeasible:
                description: Of those that succeeded or were stopped early, how many break a constraint.
                type: integer
              trialsDiverged:
                description: Of those, how many have an objective that ended in nan or infinity.
                type: integer
              trialsInterrupted:
                description: Of the killed ones, how many run again if the experiment goes on.
                type: integer
              trialsExcluded:
                description: How many the user has excluded.
                type: integer
              trialsSuperseded:
                description: How many a revision has taken out.
                type: integer
              budgetRefunded:
                description: How many of those had used the budget.
                type: integer
              trialsReplaced:
                description: How many have been rerun.
                type: integer
              pendingTrialList:
                type: array
                items:
                  type: string
              runningTrialList:
                type: array
                items:
                  type: string
              succeededTrialList:
                type: array
                items:
                  type: string
              failedTrialList:
                type: array
                items:
                  type: string
              killedTrialList:
                type: array
                items:
                  type: string
              earlyStoppedTrialList:
                type: array
                items:
                  type: string
              metricsUnavailableTrialList:
                type: array
                items:
                  type: string
              seed:
                description: Give it as random_state to repeat this search.
                type: integer
              templateVersion:
                description: The version of the rules by which its template is run. Release 0.1.0 recorded none.
                type: integer
              suggestionCount:
                description: How many suggestions have become trials.
                type: integer
              wishedCount:
                description: How many trials wishes have brought.
                type: integer
              wishes:
                description: By their names in the spec.
                type: object
                additionalProperties:
                  description: What has become of a wish.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    digest:
                      description: Of its content. Another content under its name is another wish.
                      type: string
                    number:
                      description: That of its entry in `changes`.
                      type: integer
                    state:
                      type: string
                    beforeIndex:
                      description: 'For `rerunFailed`: it concerns the trials with a lower index.'
                      type: integer
              algorithmSettings:
                description: What the suggestion service asked to be sent back.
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
              warmStartResults:
                description: What was copied from the sources under `spec.warmStart` at the start.
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    parameters:
                      description: Each parameter's value.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                    metrics:
                      description: The value of each objective and constrained metric.
                      type: object
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                    source:
                      description: The experiment, file or study that it came from.
                      type: string
              services:
                description: Where its services listen, as HOST:PORT, while it runs.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  suggestion:
                    type: string
                  earlyStopping:
                    type: string
                  dbManager:
                    type: string
              operator:
                description: 'On a cluster: the release that runs it, by its DB manager''s address.'
                type: string
              admission:
                description: 'On a cluster: the spec that was accepted, packed.'
                type: string
              observedGeneration:
                description: 'On a cluster: the `metadata.generation` that this status answers.'
                type: integer
              idleSince:
                description: When it was paused or interrupted, or began to wait.
                type: string
              idleSeconds:
                description: Time spent paused, interrupted, waiting or over. `maxDuration` does not count it.
                type: integer
              finalBudget:
                description: The budget that it ended under. A larger one starts it again.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  maxTrialCount:
                    type: integer
                  maxFailedTrialCount:
                    type: integer
                  maxTrialsWithoutImprovement:
                    type: integer
                  maxDuration:
                    type: string
                  stopped:
                    type: boolean
                  revision:
                    type: integer
                  wishesOnly:
                    type: boolean
              revision:
                description: The one that is in effect. Unset for 1.
                type: integer
              changes:
                description: The latest changes, oldest first.
                type: array
                items:
                  description: An entry in an experiment's record of what was changed.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    number:
                      description: Counts from 1, and goes on when old entries are dropped.
                      type: integer
                    time:
                      type: string
                    kind:
                      type: string
                    message:
                      type: string
              observedFields:
                description: The editable fields of `spec` as last seen, by which an edit is noticed.
                type: object
                additionalProperties:
                  type: string
        x-kubernetes-validations:
        - rule: oldSelf.hasValue() || self.metadata.name.matches('^[a-z]([-a-z0-9]{0,52}[a-z0-9])?$')
          message: metadata.name must begin with a letter, and hold at most 54 lower-case letters, digits and hyphens
          optionalOldSelf: true
        - rule: self.spec.?revision.orValue(1) >= oldSelf.?status.?revision.orValue(1)
          message: cannot fall below the revision that is in effect, which is in status.revision
          fieldPath: .spec.revision
        - rule: oldSelf.?status.?trials.orValue(0) == 0 || self.spec.objective.type == oldSelf.spec.objective.type || self.spec.?revision.orValue(1) > oldSelf.?status.?revision.orValue(1) || oldSelf.spec.?revision.orValue(1) > oldSelf.?status.?revision.orValue(1)
          message: cannot change once there are trials, unless you raise spec.revision too
          fieldPath: .spec.objective.type
        - rule: oldSelf.?status.?trials.orValue(0) == 0 || self.spec.objective.objectiveMetricName == oldSelf.spec.objective.objectiveMetricName || self.spec.?revision.orValue(1) > oldSelf.?status.?revision.orValue(1) || oldSelf.spec.?revision.orValue(1) > oldSelf.?status.?revision.orValue(1)
          message: cannot change once there are trials, unless you raise spec.revision too
          fieldPath: .spec.objective.objectiveMetricName
        - rule: 'oldSelf.?status.?trials.orValue(0) == 0 || (has(self.spec.algorithm) ? self.spec.algorithm.algorithmName : ''bayesianoptimization'') == (has(oldSelf.spec.algorithm) ? oldSelf.spec.algorithm.algorithmName : ''bayesianoptimization'') || self.spec.?revision.orValue(1) > oldSelf.?status.?revision.orValue(1) || oldSelf.spec.?revision.orValue(1) > oldSelf.?status.?revision.orValue(1)'
          message: cannot change once there are trials, unless you raise spec.revision too
          fieldPath: .spec.algorithm.algorithmName
        - rule: oldSelf.?status.?trials.orValue(0) == 0 || size(self.spec.?parameters.orValue([])) == size(oldSelf.spec.?parameters.orValue([])) || self.spec.?revision.orValue(1) > oldSelf.?status.?revision.orValue(1) || oldSelf.spec.?revision.orValue(1) > oldSelf.?status.?revision.orValue(1)
          message: cannot change once there are trials, unless you raise spec.revision too
          fieldPath: .spec.parameters

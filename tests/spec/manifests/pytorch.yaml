apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: resnet, namespace: vision, labels: {team: vision}}
spec:
  objective:
    type: minimize
    objectiveMetricName: loss
    additionalMetricNames: [top-1]
    metricStrategies: [{name: top-1, value: max}]
  algorithm:
    algorithmName: tpe
    algorithmSettings: [{name: random_state, value: 7}]
  earlyStopping: {algorithmName: medianstop}
  metricsCollectorSpec:
    collector: {kind: File}
    source:
      fileSystemPath: {path: /out/metrics.log}
      filter: {metricsFormat: ['(\S+) is (\S+)']}
  parameters:
    - {name: lr, parameterType: double, feasibleSpace: {min: 0.01, max: 0.1}}
    - {name: workers, parameterType: int, feasibleSpace: {min: 1, max: 4}}
  suggestion:
    podTemplate: {spec: {tolerations: [{key: gpu, value: true}]}}
  trialTemplate:
    trialParameters:
      - {name: rate, reference: lr}
      - {name: trial, reference: "${trialSpec.Name}"}
      - {name: team, reference: "${trialSpec.Labels[team]}"}
    trialSpec:
      apiVersion: kubeflow.org/v1
      kind: PyTorchJob
      metadata: {labels: {team: vision}}
      spec:
        pytorchReplicaSpecs:
          Master:
            replicas: 1
            template: &pod
              spec:
                containers:
                  - name: pytorch
                    image: resnet:1
                    command: [python, train.py]
                    args: ["--lr=${trialParameters.rate}", --epochs, 010]
                    env:
                      - {name: RUN, value: "${trialParameters.team}/${trialParameters.trial}"}
          Worker:
            replicas: ${trialParameters.workers}
            template: *pod
  maxDuration: 8h

# DARTS searches within a single trial, which reports the architecture that it found as text.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: darts-digits}
spec:
  objective: {type: maximize, objectiveMetricName: Best-Genotype}
  metricsCollectorSpec:
    source:
      filter: {metricsFormat: ['(Best-Genotype)=(.+)']}
  algorithm:
    algorithmName: darts
    algorithmSettings:
      - {name: num_epochs, value: 3}
      - {name: init_channels, value: 6}
      - {name: w_lr, value: 0.003}
      - {name: alpha_lr, value: 0.02}
  maxTrialCount: 1
  parallelTrialCount: 1
  nasConfig:
    graphConfig: {numLayers: 2}
    operations:
      - operationType: convolution
        parameters:
          - {name: filter_size, parameterType: categorical, feasibleSpace: {list: [1, 3]}}
      - operationType: avg_pooling
        parameters:
          - {name: filter_size, parameterType: categorical, feasibleSpace: {list: [3]}}
      - operationType: skip_connection
  trialTemplate:
    command:
      - python
      - darts.py
      - --algorithm-settings=${trialParameters.algorithm-settings}
      - --search-space=${trialParameters.search-space}
      - --num-layers=${trialParameters.num-layers}

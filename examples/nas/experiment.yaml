# ENAS chooses each of three layers from six operations, and the skip connections between them.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: enas-digits}
spec:
  objective: {type: maximize, objectiveMetricName: accuracy}
  algorithm: {algorithmName: enas}
  maxTrialCount: 20
  parallelTrialCount: 2
  nasConfig:
    graphConfig: {numLayers: 3, inputSizes: [8, 8, 1], outputSizes: [10]}
    operations:
      - operationType: convolution
        parameters:
          - {name: filter_size, parameterType: int, feasibleSpace: {min: 1, max: 3, step: 2}}
          - {name: num_filter, parameterType: int, feasibleSpace: {min: 4, max: 12, step: 8}}
      - operationType: pooling
        parameters:
          - {name: kind, parameterType: categorical, feasibleSpace: {list: [max_pooling, avg_pooling]}}
  trialTemplate:
    command:
      - python
      - train.py
      - --architecture=${trialParameters.architecture}
      - --nn-config=${trialParameters.nn_config}

# Hyperband tries many settings with 1, 4 or 16 boosting rounds, and gives the best of them up to 64.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: boosting}
spec:
  objective: {type: maximize, objectiveMetricName: r2}
  algorithm:
    algorithmName: hyperband
    algorithmSettings:
      - {name: resource_name, value: rounds}
      - {name: r_l, value: 64}
      - {name: eta, value: 4}
  maxTrialCount: 60
  parameters:
    - {name: rounds, parameterType: int, feasibleSpace: {min: 1, max: 64}}
    - {name: lr, parameterType: double, feasibleSpace: {min: 0.02, max: 0.3, distribution: logUniform}}
    - {name: depth, parameterType: int, feasibleSpace: {min: 1, max: 5}}
    - {name: subsample, parameterType: double, feasibleSpace: {min: 0.3, max: 1, step: 0.1}}
  trialTemplate:
    command:
      - python
      - train.py
      - --rounds=${trialParameters.rounds}
      - --lr=${trialParameters.lr}
      - --depth=${trialParameters.depth}
      - --subsample=${trialParameters.subsample}

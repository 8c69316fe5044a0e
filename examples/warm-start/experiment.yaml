# Goes on from the results in earlier.csv, with one parameter more. Those runs all had uniform weights.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: neighbours}
spec:
  objective: {type: maximize, objectiveMetricName: accuracy}
  maxTrialCount: 8
  parameters:
    - {name: neighbours, parameterType: int, feasibleSpace: {min: 1, max: 60, distribution: logUniform}}
    - {name: components, parameterType: int, feasibleSpace: {min: 2, max: 64}}
    - {name: weights, parameterType: categorical, feasibleSpace: {list: [uniform, distance]}}
  warmStart:
    csv: earlier.csv # Or `experiment: NAME`.
    defaults: {weights: uniform}
  trialTemplate:
    command:
      - python
      - train.py
      - --neighbours=${trialParameters.neighbours}
      - --components=${trialParameters.components}
      - --weights=${trialParameters.weights}

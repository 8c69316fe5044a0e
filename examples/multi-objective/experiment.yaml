# Finds every good trade-off between a random forest's accuracy and its size.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: forest}
spec:
  objective:
    type: maximize
    objectiveMetricName: accuracy
    additionalObjectives:
      - {type: minimize, metricName: nodes}
  maxTrialCount: 30
  parameters:
    - {name: trees, parameterType: int, feasibleSpace: {min: 1, max: 100, distribution: logUniform}}
    - {name: depth, parameterType: int, feasibleSpace: {min: 2, max: 14}}
    - {name: features, parameterType: double, feasibleSpace: {min: 0.05, max: 0.8}}
  trialTemplate:
    command:
      - python
      - train.py
      - --trees=${trialParameters.trees}
      - --depth=${trialParameters.depth}
      - --features=${trialParameters.features}

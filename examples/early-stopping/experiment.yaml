# Random search that stops a trial once its learning curve falls behind the others.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: spirals}
spec:
  objective: {type: minimize, objectiveMetricName: loss, additionalMetricNames: [epoch]}
  algorithm: {algorithmName: random}
  earlyStopping: {algorithmName: asha} # or medianstop
  maxTrialCount: 30
  parallelTrialCount: 4
  parameters:
    - {name: lr, parameterType: double, feasibleSpace: {min: 1e-3, max: 1, distribution: logUniform}}
    - {name: momentum, parameterType: double, feasibleSpace: {min: 0, max: 0.95}}
    - {name: width, parameterType: int, feasibleSpace: {min: 4, max: 64, distribution: logUniform}}
  trialTemplate:
    command:
      - python
      - train.py
      - --lr=${trialParameters.lr}
      - --momentum=${trialParameters.momentum}
      - --width=${trialParameters.width}

# The objective is a column of the table that the program prints.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: command-line}
spec:
  objective: {type: minimize, objectiveMetricName: val_mse}
  earlyStopping: {algorithmName: asha}
  maxTrialCount: 12
  parameters:
    - {name: rate, parameterType: double, feasibleSpace: {min: 1e-6, max: 0.03, distribution: logUniform}}
    - {name: terms, parameterType: int, feasibleSpace: {min: 2, max: 30}}
  trialTemplate:
    command: [./fit, "${trialParameters.rate}", "${trialParameters.terms}"]
    outputs: [weights]

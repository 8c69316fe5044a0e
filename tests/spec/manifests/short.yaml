apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata:
  name: digits
spec:
  objective:
    type: maximize
    goal: 0.99
    objectiveMetricName: accuracy
  maxTrialCount: 30
  parameters:
    - name: lr
      parameterType: double
      feasibleSpace:
        min: "0.0001"
        max: "1.5"
        distribution: logUniform
    - name: mode
      parameterType: categorical
      feasibleSpace:
        list: ["no", "on", "010", "1.10", "null", "café"]
  trialTemplate:
    command: [python, train.py, "--lr=${trialParameters.lr}", "${trialParameters.mode}"]

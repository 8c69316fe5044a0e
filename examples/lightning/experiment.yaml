# Each trial gets a lightning_logs of its own, with the checkpoint of its best epoch.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: lightning}
spec:
  objective: {type: minimize, objectiveMetricName: val_loss}
  earlyStopping: {algorithmName: asha}
  maxTrialCount: 12
  parameters:
    - {name: lr, parameterType: double, feasibleSpace: {min: 1e-5, max: 0.1, distribution: logUniform}}
    - {name: width, parameterType: int, feasibleSpace: {min: 8, max: 128}}
  trialTemplate:
    command: [python, train.py, "--lr=${trialParameters.lr}", "--width=${trialParameters.width}"]
    outputs: [lightning_logs]

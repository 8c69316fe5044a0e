# Each trial gets a copy of config.yaml, with the parameters set at their dotted names.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: keras}
spec:
  objective: {type: minimize, objectiveMetricName: val_loss}
  earlyStopping: {algorithmName: asha}
  maxTrialCount: 12
  parameters:
    - {name: optimizer.lr, parameterType: double, feasibleSpace: {min: 1e-5, max: 0.1, distribution: logUniform}}
    - {name: model.width, parameterType: int, feasibleSpace: {min: 8, max: 128}}
  trialTemplate:
    command: [python, train.py, "${trialSpec.Config}"]
    config: config.yaml
    outputs: [checkpoints]

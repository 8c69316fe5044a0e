# Parameters are Hydra's overrides. Its folders are named by the second, so each trial gets its own outputs.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: hydra}
spec:
  objective: {type: minimize, objectiveMetricName: val_loss}
  earlyStopping: {algorithmName: asha}
  maxTrialCount: 12
  parameters:
    - {name: lr, parameterType: double, feasibleSpace: {min: 1e-6, max: 0.1, distribution: logUniform}}
    - {name: layers, parameterType: categorical, feasibleSpace: {list: ["[32]", "[128]", "[64,64]"]}}
  trialTemplate:
    command: [python, train.py, "optimizer.lr=${trialParameters.lr}", "model.layers=${trialParameters.layers}"]
    outputs: [outputs]

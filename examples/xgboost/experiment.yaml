# A round is one evaluation. The first few favour a high learning rate, so trials are judged from the 50th.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: xgboost}
spec:
  objective: {type: minimize, objectiveMetricName: val-rmse}
  earlyStopping:
    algorithmName: asha
    algorithmSettings: [{name: start_step, value: 50}]
  maxTrialCount: 12
  parameters:
    - {name: eta, parameterType: double, feasibleSpace: {min: 1e-3, max: 1, distribution: logUniform}}
    - {name: depth, parameterType: int, feasibleSpace: {min: 2, max: 8}}
  trialTemplate:
    command: [python, train.py, "--eta=${trialParameters.eta}", "--depth=${trialParameters.depth}"]
    outputs: [model.ubj]

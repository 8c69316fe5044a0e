# Six models train side by side for five generations. The worst take over the weights of the best.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: population}
spec:
  objective: {type: maximize, objectiveMetricName: accuracy, additionalMetricNames: [epochs]}
  algorithm:
    algorithmName: pbt
    algorithmSettings:
      - {name: suggestion_trial_dir, value: /checkpoint}
      - {name: n_population, value: 6}
      - {name: truncation_threshold, value: 0.3}
  maxTrialCount: 30
  parameters:
    - {name: lr, parameterType: double, feasibleSpace: {min: 1e-3, max: 3, distribution: logUniform}}
    - {name: decay, parameterType: double, feasibleSpace: {min: 1e-5, max: 0.1, distribution: logUniform}}
  trialTemplate:
    command:
      - python
      - train.py
      - --lr=${trialParameters.lr}
      - --decay=${trialParameters.decay}
      - --checkpoint=/checkpoint

# Chooses a network's optimizer, and searches only the settings that this optimizer has.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: optimizers}
spec:
  objective: {type: maximize, objectiveMetricName: accuracy}
  maxTrialCount: 24
  parameters:
    - {name: optimizer, parameterType: categorical, feasibleSpace: {list: [sgd, adam]}}
    - {name: lr, parameterType: double, feasibleSpace: {min: 1e-4, max: 0.3, distribution: logUniform}}
    - {name: momentum, parameterType: double, feasibleSpace: {min: 0, max: 0.99}}
    - {name: beta2, parameterType: discrete, feasibleSpace: {list: ["0.9", "0.99", "0.999"]}}
  parameterConditions:
    - {parameter: momentum, when: optimizer, in: [sgd]}
    - {parameter: beta2, when: optimizer, in: [adam]}
  initialPoints:
    - {optimizer: adam, lr: "0.001", beta2: "0.999"}
    - {momentum: "0.9"} # This needs sgd, and leaves lr open.
  trialTemplate:
    command:
      - python
      - train.py
      - --optimizer=${trialParameters.optimizer}
      - --lr=${trialParameters.lr}
      - --momentum=${trialParameters.momentum}
      - --beta2=${trialParameters.beta2}

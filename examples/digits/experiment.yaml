# Tunes a support vector machine on scikit-learn's handwritten digits.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata:
  name: digits
spec:
  objective:
    type: maximize
    objectiveMetricName: accuracy
  maxTrialCount: 20
  parameters:
    - name: C
      parameterType: double
      feasibleSpace: {min: 1e-2, max: 1e3, distribution: logUniform}
    - name: gamma
      parameterType: double
      feasibleSpace: {min: 1e-6, max: 1e-1, distribution: logUniform}
    - name: kernel
      parameterType: categorical
      feasibleSpace: {list: [rbf, poly, sigmoid]}
  trialTemplate:
    command:
      - python
      - train.py
      - --C=${trialParameters.C}
      - --gamma=${trialParameters.gamma}
      - --kernel=${trialParameters.kernel}

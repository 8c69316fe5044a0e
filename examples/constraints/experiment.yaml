# Finds the most accurate support vector machine that keeps at most 450 support vectors.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: small-svm}
spec:
  objective:
    type: maximize
    objectiveMetricName: accuracy
    constraints:
      - {metricName: vectors, max: 450}
  maxTrialCount: 20
  parameters:
    - {name: C, parameterType: double, feasibleSpace: {min: 1e-1, max: 1e3, distribution: logUniform}}
    - {name: gamma, parameterType: double, feasibleSpace: {min: 1e-5, max: 1e-2, distribution: logUniform}}
  initialPoints:
    - {C: "1", gamma: "0.001"}
    - {C: "100", gamma: "0.0001"}
  trialTemplate:
    command: [python, train.py, "--C=${trialParameters.C}", "--gamma=${trialParameters.gamma}"]

apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: shared}
spec:
  objective: {type: minimize, objectiveMetricName: loss}
  parameters:
    - {name: lr, parameterType: discrete, feasibleSpace: {list: [0.1, 0.2]}}
  trialTemplate:
    configMap: {configMapName: templates, templatePath: job.yaml}
  maxDuration: 8h
---
apiVersion: v1
kind: ConfigMap
metadata: {name: templates}
data:
  job.yaml: |
    apiVersion: batch/v1
    kind: Job
    spec:
      template:
        spec:
          containers:
            - name: main
              image: trainer:1
              command: [python, train.py, --lr=${trialParameters.lr}]

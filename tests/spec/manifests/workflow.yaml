apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: flow}
spec:
  objective: {type: minimize, objectiveMetricName: loss}
  metricsCollectorSpec: {collector: {kind: StdOut}}
  parameters:
    - {name: lr, parameterType: double, feasibleSpace: {min: 0.1, max: 1}}
  trialTemplate:
    primaryContainerName: main
    successCondition: status.[@this].#(phase=="Succeeded")#
    failureCondition: status.[@this].#(phase=="Failed")#
    trialSpec:
      apiVersion: argoproj.io/v1alpha1
      kind: Workflow
      spec:
        entrypoint: train
        templates:
          - name: train
            container:
              image: trainer:1
              command: [bash, -c, 'train --lr="${trialParameters.lr}" --run={{workflow.name}}']
  maxDuration: 8h

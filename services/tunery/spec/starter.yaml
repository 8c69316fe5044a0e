# Check this file with `tunery validate`, and run it with `tunery run`.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata:
  name: my-experiment
spec:
  objective:
    type: minimize              # or maximize
    objectiveMetricName: loss   # your program prints a line such as loss=0.31
    # goal: 0.01                # end as soon as a trial is this good

  maxTrialCount: 20
  maxFailedTrialCount: 3
  # parallelTrialCount: 3
  # maxTrialDuration: 30m
  # maxDuration: 8h

  algorithm: {algorithmName: bayesianoptimization}   # `tunery algorithms` lists the others
  earlyStopping: {algorithmName: auto}               # acts if the metric is printed after each epoch

  parameters:
    - name: lr
      parameterType: double
      feasibleSpace: {min: 1e-5, max: 1, distribution: logUniform}
    - name: layers
      parameterType: int
      feasibleSpace: {min: 1, max: 6}
    - name: optimizer
      parameterType: categorical
      feasibleSpace: {list: [adam, sgd]}

  trialTemplate:
    # Put your own program here. It runs in this file's folder, as in:
    #   command: [python, train.py, "--lr=${trialParameters.lr}", "--layers=${trialParameters.layers}"]
    command:
      - python
      - -c
      - |
        import math, sys
        lr, layers, optimizer = float(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
        floor = (math.log10(lr) + 3) ** 2 + abs(layers - 4) + (optimizer == "sgd")
        for epoch in range(1, 9):
            print(f"epoch={epoch} loss={floor + 1 / epoch}", flush=True)
      - ${trialParameters.lr}
      - ${trialParameters.layers}
      - ${trialParameters.optimizer}
    # image: python:3.12-slim                   # needed on a cluster
    # resources: {limits: {nvidia.com/gpu: 1}}

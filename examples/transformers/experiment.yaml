# With load_best_model_at_end, the model that a trial saves is that of its best evaluation.
apiVersion: kubeflow.org/v1beta1
kind: Experiment
metadata: {name: transformers}
spec:
  objective: {type: minimize, objectiveMetricName: eval_loss}
  earlyStopping: {algorithmName: asha}
  maxTrialCount: 12
  parameters:
    - {name: lr, parameterType: double, feasibleSpace: {min: 1e-6, max: 0.03, distribution: logUniform}}
    - {name: batch, parameterType: discrete, feasibleSpace: {list: [16, 32, 64]}}
  trialTemplate:
    command:
      - python
      - train.py
      - --output_dir=$(TUNERY_TRIAL_DIR)/model
      - --learning_rate=${trialParameters.lr}
      - --per_device_train_batch_size=${trialParameters.batch}
      - --num_train_epochs=20
      - --eval_strategy=epoch
      - --save_strategy=epoch
      - --save_total_limit=1
      - --load_best_model_at_end

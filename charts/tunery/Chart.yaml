apiVersion: v2
name: tunery
description: Hyperparameter tuning and architecture search that runs Kubeflow Katib's manifests
type: application
version: 0.2.0
appVersion: 0.2.0
# Native sidecars, and CRD rules that let stored objects be: both are on by default from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [hyperparameter-tuning, automl, kubeflow, katib]

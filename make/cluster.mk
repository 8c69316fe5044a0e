.PHONY: test-cluster test-cluster-environment crds

test-cluster: test-cluster-environment ## Run the cluster tests against $KUBECONFIG; ARGS goes to pytest
	$(BIN)/pytest tests/cluster $(ARGS)

test-cluster-environment: $(VENV) $(KATIB_CLIENT)

crds: $(VENV) ## Generate the chart's CRDs from the models
	$(BIN)/python -m tunery.backends.kubernetes.crds charts/tunery/files/crds

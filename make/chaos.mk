.PHONY: chaos chaos-cluster

SEED ?= 1

chaos: $(VENV) ## Run local experiments under FAULTS random faults, drawn from SEED
	$(BIN)/python -m tests.chaos --faults $(or $(FAULTS),500) --seed $(SEED) $(ARGS)

chaos-cluster: $(VENV) ## The same against $KUBECONFIG, with deleted pods and changes of leader
	TUNERY_CHAOS_FAULTS=$(or $(FAULTS),50) TUNERY_CHAOS_SEED=$(SEED) TUNERY_CHAOS_TRIALS=16 \
		$(BIN)/pytest --capture=no tests/cluster/operator/test_chaos.py $(ARGS)

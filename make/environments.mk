# Tunery in other environments than the pinned one. uv links them to one cache, so each takes seconds to make.

.PHONY: test-beside-kubeflow test-lowest

UV := .cache/uv/bin/uv

BESIDE_kfp := kfp==2.18.2
BESIDE_kubeflow := kubeflow==0.5.0
BESIDE_kubeflow-training := kubeflow-training==1.9.4
# Katib's client cannot create an experiment with a newer Kubernetes client.
BESIDE_kubeflow-katib := kubeflow-katib==0.19.0 'kubernetes<37'
KUBEFLOW_PACKAGES := kfp kubeflow kubeflow-training kubeflow-katib

test-beside-kubeflow: $(KUBEFLOW_PACKAGES:%=.cache/beside/%/.installed) ## Use Tunery and each of Kubeflow's packages in one script
	for package in $(KUBEFLOW_PACKAGES); do \
		.cache/beside/$$package/bin/python tests/environments/beside_kubeflow.py $$package || exit; \
	done

# The pinned versions are only preferred here: uv keeps those of the output file that the package allows.
.cache/beside/%/.installed: pyproject.toml constraints.txt make/environments.mk | $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) $(@D)
	cp constraints.txt $(@D)/requirements.txt
	printf '%s\n' $(BESIDE_$*) | $(UV) pip compile --quiet --python $(@D) pyproject.toml - -o $(@D)/requirements.txt
	$(UV) pip install --quiet --python $(@D) --requirement $(@D)/requirements.txt --editable .
	@touch $@

# Between them, these call every dependency.
QUICK_TESTS := tests/environments/lowest_versions.py \
	$(addprefix tests/algorithms/samplers/,test_tpe.py test_cma.py test_sequences.py bayesian/test_bayesian.py) \
	tests/backends/kubernetes/api tests/cli/commands/test_algorithms.py tests/cli/test_manifest_commands.py \
	tests/dashboard/test_server.py tests/db_manager/databases/test_credentials.py tests/db_manager/test_reads.py tests/display \
	$(addprefix tests/metrics/,formats/test_text.py sidecar/test_receipt.py sources/test_prometheus.py sources/test_tfevent.py) \
	$(addprefix tests/rpc/,test_monitoring.py test_security.py test_server.py) tests/spec/model \
	tests/sdk/test_tune.py::test_a_scripts_own_classes_can_be_saved_and_its_functions_given_to_a_pool

test-lowest: .cache/lowest/.installed ## Run the quick tests with every dependency at its lower bound
	PATH="$(CURDIR)/.cache/lowest/bin:$$PATH" pytest $(QUICK_TESTS) $(ARGS)

# On the oldest Python, for which the oldest libraries have wheels. hyperopt 0.2.7 imports setuptools'
# pkg_resources without declaring it.
.cache/lowest/.installed: pyproject.toml constraints.txt make/environments.mk | $(UV)
	$(UV) venv --quiet --clear --python 3.11 $(@D)
	grep -E '^(hypothesis|jsonschema|playwright|psutil|pytest.*)==' constraints.txt \
		| $(UV) pip install --quiet --python $(@D) --resolution lowest-direct --requirement pyproject.toml \
			--extra rustuna --requirement - setuptools==79.0.1
	$(UV) pip install --quiet --python $(@D) --no-deps --editable .
	@touch $@

$(UV):
	$(PYTHON) -m venv .cache/uv
	.cache/uv/bin/pip install --quiet uv==0.13.15

# Every target makes the environment that it needs, under .venv and .cache.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
RUNTIME := .venv/.runtime
VENV := .venv/.installed
PROTOC := .cache/protoc/.installed
KATIB_CLIENT := .cache/katib/.installed

# The pinned versions have no wheels for a later Python, where pip would compile numpy and the rest.
PINNED = $(shell $(PYTHON) -c 'import sys; print("--constraint constraints.txt" * (sys.version_info < (3, 15)))')

# Tests start hundreds of processes, and each would compile the sources afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint format stubs check-stubs reference constraints

demo: $(RUNTIME) ## Tune a scikit-learn model on the digits data
	PATH="$(BIN):$$PATH" tunery run examples/digits/experiment.yaml

test: $(VENV) $(KATIB_CLIENT) ## Run the tests; ARGS goes to pytest
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile --ignore=tests/cluster \
		--ignore=tests/frameworks $(ARGS)

lint: $(VENV) check-stubs ## Check style, types, layers and stubs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

stubs: $(VENV) $(PROTOC) ## Generate the gRPC stubs from the .proto files
	scripts/generate-stubs

check-stubs: $(VENV) $(PROTOC)
	@rm -rf .cache/stubs && mkdir -p .cache/stubs && scripts/generate-stubs .cache/stubs
	@diff -r -x __pycache__ -x __init__.py -x pool.py -x py.typed -x '*.proto' .cache/stubs/tunery_proto proto/tunery_proto \
		|| { echo "The stubs are stale: run make stubs"; exit 1; }

reference: $(VENV) ## Generate the pages of docs/reference that describe the code
	$(BIN)/python scripts/generate-reference

constraints: ## Pin the newest versions that pyproject.toml allows
	$(PYTHON) -m venv --clear .cache/newest
	.cache/newest/bin/pip install --quiet --editable '.[dev]'
	{ head -n 1 constraints.txt; .cache/newest/bin/pip freeze --exclude-editable; } > .cache/constraints.txt
	mv .cache/constraints.txt constraints.txt

$(RUNTIME): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tunery needs Python 3.11 or later: set PYTHON")'
	@echo "Installing Tunery and its libraries in .venv, which takes a minute or two"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(PINNED) --editable .
	@touch $@

$(VENV): $(RUNTIME)
	$(BIN)/pip install --quiet $(PINNED) --editable '.[dev]'
	@touch $@

$(PROTOC):
	$(PYTHON) -m venv .cache/protoc
	.cache/protoc/bin/pip install --quiet grpcio-tools==1.62.3 'setuptools<80'
	@touch $@

# Katib's client pins an old protobuf, and cannot create an experiment with Kubernetes' client 37.
$(KATIB_CLIENT):
	$(PYTHON) -m venv .cache/katib
	.cache/katib/bin/pip install --quiet kubeflow-katib==0.19.0 kubernetes==34.1.0
	@touch $@

-include make/*.mk

# The tests that need real training frameworks, which are too large for the usual environment.

.PHONY: test-frameworks test-frameworks-environment

FRAMEWORKS := .cache/frameworks

test-frameworks: test-frameworks-environment ## Run the callbacks and the recipes; ARGS goes to pytest
	$(FRAMEWORKS)/bin/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile tests/frameworks $(ARGS)

test-frameworks-environment: $(FRAMEWORKS)/.installed

# Only a small part of the frameworks is ever imported, so the rest need not be compiled.
$(FRAMEWORKS)/.installed: pyproject.toml constraints.txt tests/frameworks/requirements.txt
	$(PYTHON) -m venv $(FRAMEWORKS)
	$(FRAMEWORKS)/bin/pip install --quiet --no-compile $(PINNED) \
		--requirement tests/frameworks/requirements.txt --editable .
	@touch $@

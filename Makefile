# Needs only Python 3.11+ and make. Each target installs what it needs into .venv.

PYTHON ?= python3
BIN := .venv/bin

# A folder of labelled result sets, for `quality` and `bench`.
SETS ?=
# A folder of whole labelled collections, for `quality`, `bench` and `soak`.
CORPORA ?=
# Further arguments for pytest, `quality` or the soak, as in: make test ARGS="-k cli"
ARGS ?=

# The tests of the JavaScript client and the Vega charts run where Node.js is installed.
NODE_MODULES := $(if $(shell command -v npm),tests/node_modules)

# Each file's tests stay in one process, where they share their sidecars and indices.
# Files start in the order that tests/conftest.py gives them.
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
WITH_SETS := $(if $(SETS),--sets "$(SETS)")
WITH_CORPORA := $(if $(CORPORA),--corpora "$(CORPORA)")

.PHONY: help demo test test-quick test-2.19 test-install lint format bench quality soak clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9.-]+:.*## / {printf "make %-13s %s\n", $$1, $$2}' Makefile

demo: .venv/demo.installed ## Start OpenSearch, a real corpus and the sidecar
	$(BIN)/shoc demo

test: .venv/dev.installed $(NODE_MODULES) ## Run the tests, against a real OpenSearch
	$(PYTEST) -m "not install" $(ARGS)

test-quick: .venv/dev.installed ## Run the tests that need neither OpenSearch nor a browser
	$(PYTEST) -m "not end_to_end and not browser and not install" $(ARGS)

test-2.19: .venv/dev.installed $(NODE_MODULES) ## Run the end-to-end tests on OpenSearch 2.19
	SHOC_TEST_VERSION=2.19.1 SHOC_TEST_BACKEND= SHOC_TEST_SECOND_BACKEND= \
		$(PYTEST) -m "end_to_end and not install" $(ARGS)

test-install: .venv/dev.installed ## Install a wheel and the last commit afresh, and run each
	$(BIN)/pytest -m install $(ARGS)

lint: .venv/dev.installed ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev.installed ## Format the code
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/dev.installed ## Time the engine, the proxy, topic sets, the commands and the explorer
	$(BIN)/python -m benchmarks.engine $(WITH_SETS) $(WITH_CORPORA)
	$(BIN)/python -m benchmarks.proxy $(WITH_CORPORA)
	$(BIN)/python -m benchmarks.all_matches $(WITH_CORPORA)
	$(BIN)/python -m benchmarks.topic_sets $(WITH_CORPORA)
	$(BIN)/python -m benchmarks.commands
	$(BIN)/python -m benchmarks.explorer $(WITH_CORPORA)

quality: .venv/dev.installed ## Score the topics: make quality SETS=folder CORPORA=folder
	$(if $(SETS),$(BIN)/python -m benchmarks.quality "$(SETS)")
	$(BIN)/python -m benchmarks.search_quality $(WITH_CORPORA) $(ARGS)

soak: .venv/dev.installed ## Run ten minutes of mixed load, with a restart and a killed worker
	$(BIN)/python -m benchmarks.soak $(WITH_CORPORA) $(ARGS)

clean: ## Remove what the other targets installed in this folder
	rm -rf .venv tests/node_modules

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11+ is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable ".[$*]"
	@touch $@

tests/node_modules: tests/package.json
	cd tests && npm install --no-audit --no-fund
	@touch $@

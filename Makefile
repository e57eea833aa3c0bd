PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run check test test-oldest lint

run: $(VENV)/.app
	$(BIN)/gda app

check: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist loadfile -m "not browser and not slow"

test: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist loadfile

# The quick tests, on the lowest version of every dependency that pyproject.toml allows.
test-oldest:
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/pip install uv
	.venv-oldest/bin/uv pip install --python .venv-oldest --resolution lowest-direct \
		--requirements pyproject.toml --editable . $$(grep -E '^(pytest|hypothesis|imbalanced|playwright)' requirements-dev.txt)
	.venv-oldest/bin/pytest -n 2 --dist loadfile -m "not browser and not slow" \
		--ignore tests/browser --ignore tests/jobs/test_cluster.py

lint: $(VENV)/.dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --no eslint .

node_modules/.installed: package-lock.json
	npm ci --no-audit --no-fund
	touch $@

$(VENV)/.app: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -r requirements.txt
	$(BIN)/pip install --no-deps --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.app requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	touch $@

PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run demo test lint bench install schemas

run: $(READY)
	$(BIN)/agentnote-app serve $(ARGS)

demo: $(READY)
	$(BIN)/python -m demo

test: $(READY)
	$(BIN)/pytest -q -n 3 $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m bench.sync $(ARGS)

install: $(READY)

# GitHub's published schema and payloads, which two tests hold our fake to.
schemas: $(READY)
	npm install --silent --no-save --ignore-scripts --prefix .venv @octokit/graphql-schema@16.0.0 @octokit/webhooks-examples@7.6.1

$(READY): pyproject.toml uv.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet uv; }
	$(BIN)/uv sync --quiet --frozen --inexact --compile-bytecode --python $(BIN)/python
	@touch $@

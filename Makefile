PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run demo test lint bench install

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

$(READY): pyproject.toml uv.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet uv; }
	$(BIN)/uv sync --quiet --frozen --inexact --compile-bytecode --python $(BIN)/python
	@touch $@

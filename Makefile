PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/.base
	$(BIN)/kgml demo

test: .venv/.test
	$(BIN)/pytest -n 2

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict kgml
	$(BIN)/lint-imports --no-cache

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.test .venv/.dev: .venv/.%: .venv/.base
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

PYTHON ?= python3
BIN = .venv/bin
# Modules are compiled once, when first used, and not by each of the tests' many processes.
unexport PYTHONDONTWRITEBYTECODE
# The tests keep both cores busy, so numpy's own threads would only spin.
test lowest: export OMP_NUM_THREADS = 1

.PHONY: demo test slow lint lowest

demo: .venv/.base
	$(BIN)/kgml demo

test: .venv/.test
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

slow: .venv/.test
	$(BIN)/pytest -n 2 -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict kgml
	$(BIN)/lint-imports --no-cache

# The demo and some quick tests, on the lowest versions that pyproject.toml allows.
# A new user has none of NLTK's data, so neither does this.
LOWEST = $(CURDIR)/.venv/lowest
lowest: .venv/.dev
	rm -rf $(LOWEST)
	$(BIN)/uv venv --quiet --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable .
	$(BIN)/uv pip install --quiet --python $(LOWEST) hypothesis pytest
	cd $(LOWEST) && env -u NLTK_DATA bin/kgml demo >/dev/null
	env -u NLTK_DATA $(LOWEST)/bin/pytest -q tests/test_estimators.py tests/test_rdf_files.py \
		tests/test_report.py tests/test_showing.py tests/test_tables.py \
		tests/test_features.py::test_a_word_with_its_inflections

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

.venv/.test: .venv/.base
	$(BIN)/pip install --quiet --no-compile --editable '.[test]'
	touch $@

# The development tools include uv, which installs the rest much faster than pip.
.venv/.dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile 'uv>=0.5'
	$(BIN)/uv pip install --quiet --python .venv --editable '.[dev]'
	touch .venv/.base .venv/.test $@

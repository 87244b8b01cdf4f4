# Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Suites that need more than Python, git and make have targets of their own.
HEAVY := package helper runtimes browser postgres windows
# What depends on the version of Python, or is most used. `make test-pythons` runs these.
PORTABLE := cli compatibility hooks sessions store system mcp/test_tools.py work/test_record.py \
	committing/test_commit.py

.PHONY: test lint unit portable demo bench docs test-pythons test-install test-runtimes
.PHONY: test-helper test-browser test-postgres test-windows test-model soak

test: lint unit

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

unit: $(VENV)/.dev
	scripts/in-memory.sh $(BIN)/pytest -q -n auto $(addprefix --ignore=tests/,$(HEAVY))

portable: $(VENV)/.dev
	$(BIN)/pytest -q -n auto $(addprefix tests/,$(PORTABLE))

demo: $(VENV)/.run
	$(BIN)/ensemble demo

# Times a real installation: an editable one, or the test tools, would slow every start.
# So does the launcher that an old pip writes, which imports `re`.
bench:
	test -d .venv-bench || $(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install -q --upgrade pip
	.venv-bench/bin/python -m pip install -q ".[all]" hcom==0.7.31
	tests/postgres/setup.sh
	.venv-bench/bin/python -m benchmarks $(ARGS)

docs: $(VENV)/.dev
	$(BIN)/python -m scripts.generate

test-install: $(VENV)/.dev
	$(BIN)/pytest -q tests/package

# The helper's own tests, and those that start a session, with a helper serving its hooks.
test-helper: $(VENV)/.dev
	tests/runtimes/setup.sh
	ENSEMBLE_TEST_HELPER=1 $(BIN)/pytest -q -n auto -m hooked $(addprefix tests/,helper hooks sessions guard)

test-runtimes: $(VENV)/.dev
	tests/runtimes/setup.sh
	tests/browser/setup.sh
	$(BIN)/pytest -q -n 2 tests/runtimes

test-browser: $(VENV)/.dev
	tests/browser/setup.sh
	$(BIN)/pytest -q -n 2 tests/browser

test-postgres: $(VENV)/.dev
	tests/postgres/setup.sh
	$(BIN)/pytest -q tests/postgres

test-windows: $(VENV)/.dev
	tests/windows/setup.sh
	$(BIN)/pytest -q tests/windows

# Trains the mirror's model again, and compares it with the weights that ship.
test-model:
	test -d .venv-train || $(PYTHON) -m venv .venv-train
	.venv-train/bin/python -m pip install -q -r training/mirror/requirements.txt
	.venv-train/bin/python -m training.mirror.train --check

soak: $(VENV)/.dev
	$(BIN)/python -m tests.simulation --operations 1000000

test-pythons:
	scripts/test-pythons.sh

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@

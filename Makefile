# Needs only Python 3.11 or later. `make run ARGS="--port 9000"` and `make test ARGS="-k upload"` pass options on.

VENV ?= .venv
BIN := $(VENV)/bin
# The first of these that is new enough: `python3` is still 3.9 on macOS.
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python3.14 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)

.PHONY: run test check check-install format install clean

run: $(VENV)/.run
	$(BIN)/genreg $(ARGS)

# Compiling first spares each test process, and each server that it starts, from doing so at the same time.
test: $(VENV)/.dev
	$(BIN)/python -c "from genreg_core.fitting import warm_up; warm_up()"
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

check: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-install: $(VENV)/.dev
	$(BIN)/python -m tests.check_install

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

install: $(VENV)/.dev

clean:
	rm -rf $(VENV) build dist .mypy_cache .ruff_cache .pytest_cache .hypothesis .import_linter_cache

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "GenReg needs Python 3.11 or later: https://www.python.org/downloads/"; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check --editable ".[dev]"
	@touch $@ $(VENV)/.run

PYTHON ?= python3
WORKERS ?= 4
BIN := .venv/bin
INSTALLED := .venv/.installed

export PATH := $(CURDIR)/$(BIN):$(PATH)
# The tests start hundreds of Python processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-unlinted test-quick lint test-slow test-faults test-install test-pods test-libvirt schemas constraints check-python

run: $(INSTALLED)
	$(BIN)/lowtide up --demo

test: $(INSTALLED)
	@$(MAKE) --no-print-directory --jobs=2 lint test-unlinted

test-unlinted: $(INSTALLED)
	$(BIN)/python -m rigs.prepare
	$(BIN)/pytest -m "not pods and not slow and not libvirt" --numprocesses $(WORKERS) --dist loadfile $(ARGS)

test-quick: $(INSTALLED)
	$(BIN)/python -m pytest -p rigs.running.quick --quiet -rfE --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-slow: $(INSTALLED)
	$(BIN)/python -m rigs.prepare
	$(BIN)/pytest -m "slow and not pods" --numprocesses 2 --dist loadfile $(ARGS)

test-faults: $(INSTALLED)
	$(BIN)/python -m rigs.prepare
	SEED=$(SEED) JOBS=$(JOBS) DRAIN=$(DRAIN) $(BIN)/pytest -m faults --capture=tee-sys $(ARGS)

test-install: $(INSTALLED)
	$(BIN)/pytest -m install $(ARGS)

test-pods: $(INSTALLED)
	$(BIN)/python -m rigs.prepare --pods
	$(BIN)/python -m rigs.sandbox $(BIN)/pytest -m pods $(ARGS)

test-libvirt: $(INSTALLED)
	$(BIN)/python -m rigs.prepare --libvirt
	$(BIN)/python -c 'import libvirt' 2>/dev/null || $(BIN)/pip install --quiet --constraint constraints.txt --editable ".[libvirt]"
	$(BIN)/pytest -m libvirt tests/cpu_scheduler $(ARGS)

schemas: $(INSTALLED)
	$(BIN)/python -m tests.compatibility.schemas

# Use the oldest supported Python: what a newer one picks may not install on it.
constraints: check-python
	@set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(PYTHON) -m venv "$$scratch"; \
	"$$scratch/bin/pip" install --quiet --no-compile --editable ".[dev]"; \
	{ echo '# Made by `make constraints`.'; "$$scratch/bin/pip" freeze --exclude-editable; } > constraints.txt

$(INSTALLED): pyproject.toml constraints.txt | check-python
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	$(BIN)/python -c 'from lowtide_cli.solver import prepare_solver; prepare_solver()'
	touch $@

check-python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Lowtide needs Python 3.11 or newer. Name one, as in: make PYTHON=python3.12" >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null || \
		{ echo "$(PYTHON) cannot make a venv. On Debian or Ubuntu: apt-get install python3-venv" >&2; exit 1; }

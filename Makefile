PYTHON ?= python3
BIN := .venv/bin
LOWEST := build/lowest
# Runs mostly wait, so more of them fit than there are cores. Compose stacks are heavier.
# Ten clusters at once overload two cores, and an overload makes findings doubts.
JOBS ?= 5
STACKS ?= 2
# The tests start hundreds of Pythons, each of which would compile the package afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test test-lowest lint bench

demo: install
	@echo "== With a bug switched on: the scheduler ignores a requeue after a partition"
	@$(BIN)/schedchaos run requeue-while-disconnected --runtime local --set bugs=stale-resync; \
		test $$? -eq 1
	@echo; echo "== With the bug fixed"
	@$(BIN)/schedchaos run requeue-while-disconnected --runtime local

install: .venv/installed

test: .venv/dev-installed
	$(BIN)/pytest -q -n $(JOBS) --dist loadgroup -m "not docker"
	$(BIN)/pytest -q -n $(STACKS) --dist loadgroup -m docker -rfEs

# These tests use every dependency, each at the lowest version that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet --disable-pip-version-check --editable .[xdist] greenlet hypothesis jsonschema \
		$$(sed -n 's/^  "\([a-z0-9-]*\)>=\([0-9.]*\).*/\1==\2/p' pyproject.toml)
	$(LOWEST)/bin/pytest -q -n $(STACKS) -m "not browser" tests/spec tests/observe tests/relay tests/store \
		tests/authoring/test_doctor.py

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks $(ONLY)

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements-dev.txt --editable .
	@touch $@

.venv/dev-installed: requirements-dev.txt .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement requirements-dev.txt
	@touch $@

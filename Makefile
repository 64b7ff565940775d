PYTHON ?= python3
BIN := .venv/bin
export PANEWARD_REAL_TOOLS ?= $(HOME)/.cache/paneward-real-tools

.PHONY: demo test test-fast lint format check tmux docs screenshots bench soak test-real test-real-long test-wheel test-upgrade

demo: .venv/run tmux
	@$(BIN)/paneward demo

# With no cached bytecode, each worker compiles every test again.
unexport PYTHONDONTWRITEBYTECODE

# More workers than cores, since most tests wait on tmux and git.
test: .venv/dev tmux
	$(BIN)/pytest -q -n 6 --dist worksteal

test-fast: .venv/dev
	$(BIN)/pytest -q -n 2 -m "not slow" --ignore=tests/journeys --ignore=tests/pane --ignore-glob='tests/*simulation*'

test-real: .venv/dev tmux
	.ci/real-tools
	.ci/real-runners
	.ci/real-slurm
	.ci/real-ntfy
	$(BIN)/pytest -q tests/real -m "not long"
	.ci/real-gitea
	$(BIN)/pytest -q -n 3 --dist worksteal tests/forges
	.ci/tmux-versions

test-real-long: .venv/dev tmux
	.ci/real-tools
	.ci/real-runners
	.ci/real-slurm
	$(BIN)/pytest -q tests/real -m long

test-wheel: .venv/dev tmux
	.ci/try-install wheel

test-upgrade: .venv/dev tmux
	.ci/try-upgrade

soak: .venv/dev tmux
	$(BIN)/python -m tests.soak

bench: .venv/dev tmux
	$(BIN)/python -m benchmarks $(ARGS)

docs: .venv/dev
	$(BIN)/python -m tests.manual

screenshots: .venv/dev
	$(BIN)/python -m tests.pane.screenshots

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.venv/typecheck $(BIN)/lint-imports

format: .venv/dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

check: lint test

tmux:
	@command -v tmux >/dev/null || { \
		echo "paneward needs tmux 3.2 or newer: sudo apt install tmux, sudo dnf install tmux, or brew install tmux"; \
		exit 2; }

.venv/run: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("paneward needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	@touch $@

.venv/dev: .venv/run
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	@mkdir -p .venv/typecheck/paneward
	@ln -sfn ../../../core .venv/typecheck/paneward/core
	@ln -sfn ../../../tui .venv/typecheck/paneward/tui
	@touch $@

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

# Two branches of dvc.yaml that meet only in the report, each in the order in which it runs.
MIDDLEGAMES := ingest@squares ingest@player label_squares split@squares train_squares squares \
	label_arena positions train_context context fit_arena arena influence fairy
ENDGAMES := ingest@endgames label_endgames split@endgames classify train_endgames endgames \
	sweep multiway shapley

.PHONY: run middlegames endgames setup lint test test-slow test-all bench docs results pins

# DVC runs one stage at a time, which leaves a core idle, so the branches first run side by side.
# The last `dvc repro` does the rest, and stops at any stage that failed in a branch.
run: setup
	"$(BIN)/dvc" repro check
	@$(MAKE) --no-print-directory --jobs 2 middlegames endgames
	"$(BIN)/dvc" repro
	@echo
	@"$(BIN)/chessworth" summary
	@echo "First, in each new shell: source .venv/bin/activate"

middlegames: STAGES := $(MIDDLEGAMES)
endgames: STAGES := $(ENDGAMES)
middlegames endgames:
	@"$(BIN)/dvc" --wait-for-lock repro --single-item $(STAGES) 2>&1 | sed -u '/^$$/d; s/^/[$@] /'

setup: .venv/installed
	@sh scripts/install_stockfish.sh
	@"$(BIN)/chessworth" setup

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/python scripts/prefer_cpu_torch.py
	.venv/bin/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

lint: setup
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/lint-imports"
	"$(BIN)/mypy"

test: lint
	"$(BIN)/pytest" -n auto --maxprocesses 4 --dist loadgroup -m "not slow"

test-slow: setup
	"$(BIN)/pytest" -n auto --maxprocesses 2 --dist loadgroup -m slow

test-all: test test-slow

# ONLY="ingest walks" runs some of the benchmarks, and keeps the others' results.
bench: setup
	"$(BIN)/python" -m benchmarks $(ONLY)

# Write the reference of params and commands from the code.
docs: setup
	"$(BIN)/python" scripts/write_reference.py

# After `make run`: keep the metrics and the pictures that the manual quotes.
results:
	cp reports/metrics/*.json docs/results/metrics/
	cp reports/squares/knight-adjusted.svg reports/squares/knight-paper.svg docs/results/
	cp reports/endgames/comparison.svg reports/shapley/pins.svg docs/results/

# After upgrading packages in .venv: pin them.
pins:
	"$(BIN)/python" -m pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
READY := .venv/.installed
ONLY ?=
TARGETS = $(or $(ONLY),$(filter-out __init__ tally label_sheets,$(basename $(notdir $(wildcard targets/*.py)))))

.PHONY: report install extras test lint scoreboard targets bench example docs

report: $(READY)
	"$(BIN)/wakeline" compile
	"$(BIN)/dvc" repro
	@echo "The report is at $(CURDIR)/reports/index.html"

install: $(READY)

test: $(READY)
	"$(BIN)/pytest" -n auto --maxprocesses 4 --dist loadfile

extras: $(READY)
	"$(BIN)/pip" install --quiet -c constraints.txt -e ".[test,ci,cluster,coast,console,jsbsim,learning,movingpandas,overlay,traffic]"

lint: extras
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

scoreboard: $(READY)
	"$(BIN)/python" -m scoreboard $(ONLY)

targets: extras
	@failed=; for name in $(TARGETS); do echo "== $$name"; "$(BIN)/python" -m targets.$$name || failed="$$failed $$name"; done; \
	test -z "$$failed" || { echo "Missed in:$$failed"; exit 1; }

# The peers are kept out of the product's own environment.
bench: extras
	"$(BIN)/pip" install --quiet --upgrade --target benchmarks/.peers --no-deps -r benchmarks/peers.txt
	PYTHONPATH=benchmarks/.peers "$(BIN)/python" -m benchmarks $(ONLY)

docs: $(READY)
	"$(BIN)/python" docs/generate.py

example: $(READY)
	"$(BIN)/python" -m synthetic.example

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "wakeline needs Python 3.11 or newer. Try: make PYTHON=python3.12")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	"$(BIN)/pip" install --quiet -c constraints.txt -e ".[test]"
	@touch $@

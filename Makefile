BIN := .tools/venv/bin
SHELL_FILES := .ci/run hooks/* scripts/*.sh plugins/review-loop/bin/* plugins/review-loop/hooks/*.sh tests/*.bats

.PHONY: test lint faults demo bench docs setup hosts

test: lint
	.tools/npm/node_modules/bats/bin/bats tests
	$(BIN)/pytest -q -n auto

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=plugins/review-loop $(BIN)/lint-imports
	shellcheck -x $(SHELL_FILES)

faults: setup
	$(BIN)/pytest -q -n auto tests/faults --fault-table

demo: hosts
	@PYTHONPATH=tests python3 scripts/demo.py $(if $(LIVE),--live)

bench: hosts
	@PYTHONPATH=tests:plugins/review-loop python3 scripts/bench $(ONLY)

docs:
	PYTHONPATH=plugins/review-loop python3 scripts/state_diagram.py

setup:
	@bash scripts/setup.sh dev

hosts:
	@bash scripts/setup.sh hosts

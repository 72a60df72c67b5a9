BIN := .tools/venv/bin
# Most tests wait for other programs much of the time.
WORKERS := $(shell echo $$((2 * $$(getconf _NPROCESSORS_ONLN))))
SHELL_FILES := .ci/run hooks/* scripts/*.sh scripts/setup/*.sh plugins/review-loop/bin/* plugins/review-loop/hooks/*.sh tests/*.bats

.PHONY: test heavy quick lint faults demo bench evidence docs setup programs hosts

test: lint programs
	.tools/npm/node_modules/bats/bin/bats tests
	$(BIN)/pytest -q -n $(WORKERS) --dist worksteal

heavy: programs
	@bash scripts/setup/browser.sh next
	OLDEST_PYTHON=1 $(BIN)/pytest -q -n auto --dist worksteal -m ''

quick: lint
	$(BIN)/pytest -q -n auto --dist worksteal tests/pure

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=plugins/review-loop $(BIN)/lint-imports
	shellcheck -x $(SHELL_FILES)

faults: setup
	STRIDE=1 $(BIN)/pytest -q -n auto -m '' tests/faults --fault-table

demo: hosts
	@PYTHONPATH=tests python3 scripts/demo.py $(if $(LIVE),--live)

bench: programs
	@PYTHONPATH=tests:plugins/review-loop python3 scripts/bench $(ONLY)

evidence: setup
	@bash scripts/setup/workspaces.sh all
	@PYTHONPATH=tests python3 scripts/evidence_table.py

docs:
	PYTHONPATH=plugins/review-loop python3 scripts/state_diagram.py

setup:
	@bash scripts/setup.sh dev

programs: setup
	@bash scripts/setup/reviewers.sh
	@bash scripts/setup/browser.sh
	@bash scripts/setup/workspaces.sh

hosts:
	@bash scripts/setup.sh hosts

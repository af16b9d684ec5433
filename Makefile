PYTHON ?= python3
INTERPRETER = $$($(PYTHON) -c 'import sys; print(sys.executable)')
UV := .tools/uv/bin/uv
BIN := .venv/bin
PINS := --constraints constraints.txt

.PHONY: start check lint test bench soak docs hosts powershell platforms windows pins

# Install Cuecard for this user, wire it into the hosts, and show the briefing.
start: $(UV)
	@echo "Installing Cuecard in an environment of its own..."
	@$(UV) tool install --quiet --reinstall-package cuecard --compile-bytecode \
		--python "$(INTERPRETER)" $(PINS) ".[all]"
	@bin="$$($(UV) tool dir --bin)"; "$$bin/cuecard" init && echo && "$$bin/cuecard" brief && \
		{ command -v cuecard >/dev/null || printf '\nAdd %s to your PATH to run `cuecard`.\n' "$$bin"; }

check: lint test

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: .venv/installed
	$(BIN)/pytest -q -n 2 --dist worksteal

bench: .venv/installed
	$(BIN)/python -m benchmarks hooks roles busy_hooks relay

# The load runs and the install matrix.
soak: .venv/installed
	$(BIN)/python -m benchmarks soak_kills soak_load soak_installs

docs: .venv/installed
	$(BIN)/python -m tests.support.cli_reference > docs/cli.md

# The host CLIs that the real-host tests drive. Without them those tests are skipped.
hosts: .tools/hosts/installed .tools/opencode2/installed

powershell: .tools/powershell/bin/pwsh

# Whether every supported system and Python resolves from wheels.
platforms: $(UV)
	$(PYTHON) tests/platforms/resolve.py $(UV)

windows: $(UV)
	bash tests/platforms/wine.sh $(UV)

pins: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev --output-file constraints.txt pyproject.toml

$(UV):
	@PIP_ROOT_USER_ACTION=ignore $(PYTHON) -m pip install --quiet --target .tools/uv uv==0.13.15

.venv/installed: pyproject.toml constraints.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python "$(INTERPRETER)"
	$(UV) pip install --quiet --compile-bytecode --python .venv $(PINS) --group dev --editable ".[all]"
	touch $@

.tools/hosts/installed: tests/hostlab/versions.txt
	npm install --silent --no-audit --no-fund --no-package-lock --prefix .tools/hosts $$(cat $<)
	touch $@

# In a folder of its own, because both versions of OpenCode call their program `opencode`.
.tools/opencode2/installed: tests/hostlab/opencode2-version.txt
	npm install --silent --no-audit --no-fund --no-package-lock --prefix .tools/opencode2 $$(cat $<)
	touch $@

.tools/powershell/bin/pwsh:
	micromamba create --quiet --yes --prefix "$(CURDIR)/.tools/powershell" --channel conda-forge powershell

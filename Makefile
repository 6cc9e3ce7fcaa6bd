# Each target installs what it needs into ignored folders of this checkout.
PYTHON ?= python3
UV := .tools/uv/bin/uv
AGENTS := tests/agents/node_modules/.package-lock.json
RUN := $(UV) run --locked --compile-bytecode

.PHONY: demo test test-oldest test-toolchains lint format bench soak screenshots actionlint gh lazygit tig

demo: $(UV)
	$(RUN) --no-dev negotiator demo $(ARGS)

test: $(UV) $(AGENTS) actionlint gh
	$(RUN) pytest -n auto $(ARGS)

test-oldest: $(UV) tests/agents/oldest/node_modules/.package-lock.json
	TEST_AGENTS=tests/agents/oldest $(RUN) pytest -n auto tests/core/agents $(ARGS)

# With BWRAP=/path/to/bwrap, the sandbox is that bubblewrap and no other.
test-toolchains: $(UV) $(AGENTS)
	TEST_BWRAP=$(BWRAP) $(RUN) pytest -v -m '' -o tmp_path_retention_count=1 tests/toolchains $(ARGS)

lint: $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

bench: $(UV) $(AGENTS) lazygit tig
	$(RUN) python -m benchmarks $(ARGS)

soak: $(UV) $(AGENTS) gh
	$(RUN) python -m tests.faults.soak $(ARGS)

screenshots: $(UV) $(AGENTS) gh
	$(RUN) python -m screenshots.make

format: $(UV)
	$(RUN) ruff check --fix-only
	$(RUN) ruff format

actionlint gh lazygit tig: $(UV)
	$(RUN) python -m tests.support.conda_forge $@

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv==0.13.15

%/node_modules/.package-lock.json: %/package-lock.json
	npm ci --prefix $*

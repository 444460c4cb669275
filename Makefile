PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: bench-merges bench-scale venv test lint demo bench soak simulate formats reference

venv: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip --version >/dev/null 2>&1 || $(BIN)/python -m ensurepip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

# make test TESTS='tests/setup -k husky'
test: venv
	$(BIN)/pytest -q -n auto --dist worksteal $(TESTS)

lint: venv
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: venv
	$(BIN)/python contrib/demo.py

bench: venv
	$(BIN)/python -m contrib.benchmarks $(BENCH)

# make soak SOAK='--workers 8 --branches 100'
soak: venv
	$(BIN)/python -m contrib.soak $(SOAK)

# make simulate SIMULATE='--seeds 20'
simulate: venv
	$(BIN)/python -m contrib.simulator $(SIMULATE)

formats: venv
	$(BIN)/python -m contrib.formats

reference: venv
	$(BIN)/python -m contrib.reference

# make bench-scale BENCH="status --size small"
bench-scale: venv
	$(BIN)/python -m contrib.benchmarks.scale $(BENCH)

# make bench-merges CLONES="../click ../rich --disagreements"
bench-merges: venv
	$(BIN)/python -m contrib.benchmarks.merges $(CLONES)

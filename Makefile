PYTHON ?= python3
VENV ?= .venv
PEERS ?= build/peers
PROGRAMS ?= 20000
FUZZ_SECONDS ?= 1800
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
# Without bytecode, each call of an editable install compiles its sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test check docs bench soak fuzz

demo: $(VENV)/installed
	$(BIN)/python scripts/demo.py

test: $(VENV)/installed
	$(BIN)/pytest --quiet --numprocesses=auto --maxprocesses=4

check: $(VENV)/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy scripts benchmarks
	$(BIN)/lint-imports
	$(BIN)/python scripts/reference.py --check

docs: $(VENV)/installed
	$(BIN)/python scripts/reference.py

bench: $(VENV)/installed $(PEERS)/installed
	$(BIN)/python benchmarks/speed.py $(PEERS)
	$(BIN)/python benchmarks/plans.py $(PEERS)
	$(BIN)/python benchmarks/compiling.py $(PEERS)
	$(BIN)/python benchmarks/triton.py $(PEERS)
	$(BIN)/python benchmarks/reducing.py

soak: $(VENV)/installed
	$(BIN)/python tests/soak.py $(PROGRAMS) $(SOAK_FLAGS)

# Each target takes its tenths of the time.
fuzz: $(VENV)/installed
	$(BIN)/pip install --quiet atheris
	for share in ir:7 golden:1 pipeline:1 input:1; do \
		$(BIN)/python tests/fuzz.py $${share%:*} build/fuzz \
			-max_total_time=$$(( ($(FUZZ_SECONDS) * $${share#*:} + 9) / 10 )) || exit; \
	done
	! ls build/fuzz/faults | grep .

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q pyrepro_opt passes grammars
	touch $@

$(PEERS)/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --requirement $<
	touch $@

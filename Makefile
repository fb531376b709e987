PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
PEERS := .venv-bench

.PHONY: install demo test lint docs bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[train,ray,openspiel,minari,test,dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/fox train fleeting-foxes-duel --steps 1_000_000

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

$(PEERS)/.installed: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --editable . --requirement benchmarks/requirements.txt
	touch $@

bench: $(INSTALLED) $(PEERS)/.installed
	$(PEERS)/bin/python benchmarks/compare.py
	$(BIN)/python benchmarks/training_rate.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/chart.py
	$(BIN)/python docs/generate.py

PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
PEERS := .venv-bench
TRAINERS := rllib torchrl tianshou
EXTRAS := train,onnx,mdp,openai,ray,openspiel,minari,test

PIP := python -m pip install --quiet
PYTEST := pytest --numprocesses 2 --dist worksteal

.PHONY: install demo lint test slow browser notebooks packaging interop $(TRAINERS) lowest newest \
	docs site gifs bench optima results language-model

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/$(PIP) --constraint constraints.txt --editable '.[$(EXTRAS),dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/fox train fleeting-foxes-duel

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test: $(INSTALLED)
	$(BIN)/$(PYTEST) -m 'not slow'

slow: $(INSTALLED)
	$(BIN)/$(PYTEST) -m slow

browser notebooks packaging: $(INSTALLED)
	$(BIN)/pytest tests/$@

# The trainers pin versions that conflict, so each has an environment of its own.
interop: $(TRAINERS)
	.venv-rllib/bin/pytest tests/envs/adapters --ignore-glob '*maskable_ppo.py'

$(TRAINERS):
	$(PYTHON) -m venv .venv-$@
	.venv-$@/bin/$(PIP) --constraint constraints.txt --editable . --requirement tests/interop/$@.txt
	.venv-$@/bin/pytest tests/interop -k $@

# These two may use a torch, or a pytest, that came with the given Python.
lowest:
	$(PYTHON) -m venv --system-site-packages .venv-$@
	$(PYTHON) tests/packaging/lowest.py > .venv-$@/constraints.txt
	.venv-$@/bin/$(PIP) --constraint .venv-$@/constraints.txt --editable '.[$(EXTRAS)]'
	.venv-$@/bin/python -P -m $(PYTEST)

newest:
	$(NEWEST_PYTHON) -m venv --system-site-packages .venv-$@
	.venv-$@/bin/$(PIP) --editable '.[$(EXTRAS)]'
	.venv-$@/bin/python -P -m $(PYTEST)

.venv-llm/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-llm
	.venv-llm/bin/$(PIP) --constraint constraints.txt --editable '.[openai]' torch 'transformers[serving]>=5.27' \
		'trl>=1.21' inspect-ai
	touch $@

# It downloads a model of 270 MB. PARTS names some of served, inspect and grpo.
language-model: .venv-llm/.installed
	.venv-llm/bin/python benchmarks/language_model.py $(PARTS)

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

site: $(INSTALLED)
	$(BIN)/python docs/site/build_site.py

gifs: $(INSTALLED)
	$(BIN)/fox replay outfoxed-expert --agent champion --seed 1 --width 800 --out docs/outfoxed.gif
	$(BIN)/fox replay fleeting-foxes-duel --agent champion --seed 2 --width 800 --out docs/fleeting-foxes.gif

$(PEERS)/.installed: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/$(PIP) --editable . --requirement benchmarks/requirements.txt
	touch $@

bench: $(INSTALLED) $(PEERS)/.installed
	$(PEERS)/bin/python benchmarks/compare.py
	$(BIN)/python benchmarks/training_rate.py $(PEERS)/bin/python
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/rule_sets.py
	$(BIN)/python benchmarks/diagnosis.py
	$(BIN)/python benchmarks/judged_curves.py
	$(BIN)/python benchmarks/first_step.py
	$(BIN)/python benchmarks/chart.py
	$(BIN)/python docs/generate.py

# PRESETS names those to solve again, as in: make optima PRESETS=outfoxed-mini
optima: $(INSTALLED)
	$(BIN)/python benchmarks/optima.py $(PRESETS)

# TRAIN names learners, or sweeps in benchmarks/sweeps/, to train again, as in: make results TRAIN=dqn
results: optima
	$(BIN)/python benchmarks/learning.py $(TRAIN)
	$(BIN)/fox report benchmarks/runs.json --games 100_000 --json > $(VENV)/report.json
	cp $(VENV)/report.json benchmarks/learning.json
	$(BIN)/python benchmarks/regret_chart.py
	$(BIN)/python benchmarks/standard.py
	$(BIN)/python benchmarks/ablations.py
	$(BIN)/python benchmarks/generalisation.py
	$(BIN)/python docs/generate.py

"""Each example learns both mini games. `make interop` runs each in an environment of its own.

The examples train with `illegal="raise"`, and evaluation is always strict, so a run that ends has
made no illegal move.
"""

import contextlib
import importlib
from pathlib import Path

import pytest

from fox_train.sweeps.on_ray import cluster

# Random play wins 25% and 20%, and perfect play 56% and 54%.
LEARNT = 0.4


@pytest.mark.parametrize("rules", ["outfoxed-mini", "fleeting-foxes-mini"])
@pytest.mark.parametrize("trainer", ["rllib", "torchrl", "tianshou"])
def test_it_learns_without_an_illegal_move(trainer, rules, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    monkeypatch.chdir(tmp_path)
    with cluster(None, 1) if trainer == "rllib" else contextlib.nullcontext():
        assert importlib.import_module(f"with_{trainer}").main(rules) > LEARNT

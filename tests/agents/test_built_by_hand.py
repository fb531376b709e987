"""Whatever a constructor takes can be saved, and plays the same afterwards."""

import numpy as np
import pytest

from fox_agents import Network, QTable, RaceValues, load_weights, save_weights
from fox_envs import Decisions, FoxError, load_rules
from fox_envs.catalog import load_game
from fox_envs.engine.scripted import RandomPolicy
from support.positions import visited

RACE = "fleeting-foxes-mini"


def pair(outputs, inputs):
    return np.random.default_rng(0).normal(size=(outputs, inputs)), [0.5] * outputs


def network(**options):
    return Network(RACE, [pair(4, load_game(RACE).layout.size)], [], "relu", **options)


@pytest.mark.parametrize(
    "make",
    [
        network,
        lambda: network(deterministic=False),
        lambda: QTable(RACE, np.arange(3), np.eye(3, 4)),
        lambda: RaceValues(RACE, [pair(2, RaceValues.inputs_for(load_rules(RACE)).size)]),
    ],
    ids=["network", "network that draws", "table", "values"],
)
def test_it_is_saved_whole(tmp_path, make):
    save_weights(agent := make(), tmp_path / "agent")
    decisions = Decisions.of(visited(RACE, RandomPolicy(), games=3), seed=0)
    stored = load_weights(tmp_path / "agent").probabilities(decisions)
    assert np.array_equal(stored, agent.probabilities(decisions))


@pytest.mark.parametrize(
    ("layers", "activation", "cause"),
    [([np.eye(3)], "relu", "pairs of arrays"), ([], "gelu", "'relu' or 'tanh'")],
)
def test_what_is_no_network_is_refused_at_once(layers, activation, cause):
    with pytest.raises(FoxError, match=cause):
        Network(RACE, layers, [], activation)

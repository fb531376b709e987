import pickle

import gymnasium
import numpy as np
import pytest

from fox_agents import solve
from fox_agents.fleeting_foxes.solver import table_policy
from fox_agents.labelling import action_values_of
from fox_envs import Decisions, State, States
from fox_envs.catalog import gymnasium_id
from support.adapters import random_legal
from support.networks import random_network
from support.small_rules import TINY_RACES, random_outfoxed, tiny_outfoxed

CASES = {
    "from memory": tiny_outfoxed(from_memory=True),
    **{f"random {seed}": random_outfoxed(seed) for seed in range(6)},
}


def positions(rules, steps=8):
    """Batches from random play, in which some games are over."""
    envs, rng = gymnasium.make_vec(gymnasium_id(rules), 300, rules=rules), np.random.default_rng(0)
    infos = envs.reset(seed=0)[1]
    for _ in range(steps):
        infos = envs.step(random_legal(infos["action_mask"], rng))[4]
        yield envs.get_states()


@pytest.mark.parametrize("rules", (TINY_RACES | CASES).values(), ids=TINY_RACES | CASES)
def test_a_batch_has_each_positions_own_values_and_none_for_ended_games(rules):
    policy, ended = solve(rules).policy, 0
    for states in positions(rules):
        values = action_values_of(policy, states)
        assert np.array_equal(np.isnan(values), states.action_masks() == 0)
        for row in np.flatnonzero(~states.is_over)[::25]:
            alone = policy.action_values(Decisions.of([states[row]]))
            np.testing.assert_array_equal(values[row], alone[0])
        ended += states.is_over.sum()
    assert ended


@pytest.mark.parametrize("by_seat", [False, True], ids=["one table", "a table a seat"])
@pytest.mark.parametrize("rules", TINY_RACES.values(), ids=TINY_RACES)
def test_tabulating_a_race_changes_no_value(rules, by_seat, monkeypatch):
    tabulating = solve(rules, opponent=random_network(rules) if by_seat else "greedy").policy
    batches = list(positions(rules))
    found = [action_values_of(tabulating, states) for states in batches]
    assert tabulating._layers is not None

    monkeypatch.setattr(table_policy, "available_memory", lambda: 0)
    searching = pickle.loads(pickle.dumps(tabulating))
    for states, values in zip(batches, found, strict=True):
        np.testing.assert_array_equal(values, action_values_of(searching, states))
    assert searching._layers is None


@pytest.mark.parametrize("rules", [tiny_outfoxed(), *TINY_RACES.values()][:2], ids=["team", "race"])
def test_there_are_no_values_while_chance_is_to_move(rules):
    states = States.of([State(rules)] * 2)
    states.deal(0)
    states[0] = State(rules)
    values = action_values_of(solve(rules).policy, states)
    assert np.array_equal(np.isnan(values), states.action_masks() == 0)

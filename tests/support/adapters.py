"""Ways to make, play and compare environments."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

from fox_envs import Policy
from fox_envs.rule_lists import load_rule_sets

GAMES = ["outfoxed", "fleeting-foxes"]
GYMNASIUM_IDS = {
    "outfoxed": "fox/Outfoxed-v0",
    "fleeting-foxes": "fox/FleetingFoxes-v0",
    "pig": "fox/Pig-v0",
}
PETTINGZOO_IDS = {
    "outfoxed": "fox/outfoxed-v0",
    "fleeting-foxes": "fox/fleeting_foxes-v0",
    "pig": "fox/pig-v0",
}

allow_substitutes = pytest.mark.filterwarnings("ignore:An illegal action was replaced")


def make_gym(rules, **arguments):
    return gym.make(GYMNASIUM_IDS[load_rule_sets(rules).first.game], rules=rules, **arguments)


def make_vector(rules, num_envs, **arguments):
    return gym.make_vec(
        GYMNASIUM_IDS[load_rule_sets(rules).first.game], num_envs, rules=rules, **arguments
    )


def make_aec(rules, **arguments):
    return pettingzoo.make(
        "aec", PETTINGZOO_IDS[load_rule_sets(rules).first.game], rules=rules, **arguments
    )


def make_parallel(rules, **arguments):
    name = PETTINGZOO_IDS[load_rule_sets(rules).first.game]
    return pettingzoo.make("parallel", name, rules=rules, **arguments)


def first_legal(observation, mask):
    """A plain-function policy. In Outfoxed! it accuses last, so its games are long."""
    return int(mask.argmax())


class Restless(Policy):
    """Plays by both its memory and its luck, so a mix-up of either changes the game."""

    def initial_memory(self, rules):
        return np.zeros(1)

    def probabilities(self, decisions):
        decisions.memory += 1
        places = np.arange(decisions.masks.shape[1])
        return decisions.masks * (1 + 9 * ((places + decisions.memory) % 2))


def random_legal(masks, rng):
    """An action for a mask, or for each row of masks. An empty mask gives 0."""
    return (masks * rng.random(masks.shape)).argmax(axis=-1)


def assert_same(actual, expected, where="value"):
    """Equal in type, dtype, keys and every value."""
    assert type(actual) is type(expected), where
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), where
        for key in expected:
            assert_same(actual[key], expected[key], f"{where}[{key!r}]")
    elif isinstance(expected, np.ndarray) and expected.dtype != object:
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), where
        assert np.array_equal(actual, expected), where
    elif isinstance(expected, tuple | list | np.ndarray):
        assert getattr(actual, "dtype", None) == getattr(expected, "dtype", None), where
        assert len(actual) == len(expected), where
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    else:
        assert actual == expected, where


def arrays_in(value):
    """Every numeric array in a nest of containers."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield value
    elif isinstance(value, dict | tuple | list | np.ndarray):
        for part in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(part)


class Table:
    """The four kinds of environment behind one interface, for contracts that they all share.

    `reset` and `step` return everything that the environment gave out.
    """

    def __init__(self, rules, **arguments):
        self.env = self.make(rules, **arguments)

    def state(self):
        return self.env.get_state()

    def set_state(self, state):
        return self.env.set_state(state)

    def reset(self, seed=None):
        return self.env.reset(seed=seed)

    def play(self, steps):
        """Take the first legal action again and again, through as many games as that makes."""
        return [self.advance() for _ in range(steps)]

    def advance(self):
        state = self.state()
        return self.reset() if state.is_over else self.step(state.legal_actions()[0])


class GymTable(Table):
    def make(self, rules, **arguments):
        return make_gym(rules, **arguments).unwrapped

    def step(self, action):
        result = self.env.step(action)
        self.was_illegal = result[-1]["illegal_action"]
        return result, self.env.action_masks()


class VectorTable(Table):
    def make(self, rules, **arguments):
        return make_vector(rules, 1, autoreset_mode="Disabled", **arguments)

    def state(self):
        return self.env.get_state(0)

    def set_state(self, state):
        return self.env.set_state(0, state)

    def step(self, action):
        result = self.env.step([action])
        self.was_illegal = result[-1]["illegal_action"].item()
        return result, self.env.action_masks()


class AECTable(Table):
    make = staticmethod(make_aec)

    def reset(self, seed=None):
        self.env.reset(seed=seed)
        return self.env.last()

    def step(self, action):
        mover = self.env.agent_selection
        self.env.step(action)
        self.was_illegal = self.env.infos[mover]["illegal_action"]
        return self.env.last(), self.env.state()


class ParallelTable(Table):
    make = staticmethod(make_parallel)

    def step(self, action):
        result = self.env.step(dict.fromkeys(self.env.possible_agents, action))
        self.was_illegal = any(info["illegal_action"] for info in result[-1].values())
        return result, self.env.state()


every_kind = pytest.mark.parametrize("kind", [GymTable, VectorTable, AECTable, ParallelTable])
both_games = pytest.mark.parametrize("rules", GAMES)

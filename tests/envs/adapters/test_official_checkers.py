"""The libraries' own checkers, on every preset and player count."""

from functools import partial

import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as pettingzoo_checks
from stable_baselines3.common.env_checker import check_env as sb3_check_env

from fox_envs import load_rules, preset_names
from support.adapters import make_aec, make_gym, make_parallel


def every_table():
    for preset in preset_names():
        for players in (2, 3, 4):
            yield pytest.param(load_rules(preset, players=players), id=f"{preset}-{players}")
        if load_rules(preset).game == "fleeting-foxes":
            rules = load_rules(preset, players=3, neutral_fox=True)
            yield pytest.param(rules, id=f"{preset}-3-neutral")


pytestmark = [
    pytest.mark.parametrize("rules", list(every_table())),
    # The checkers report most faults as warnings. Later filters take precedence.
    pytest.mark.filterwarnings(
        "error::UserWarning",
        "ignore:An illegal action was replaced",
        # PettingZoo excuses its own masked games from these by name.
        "ignore:Observation is not a NumPy array",
        "ignore:Observation space for each agent probably should be",
    ),
]


def test_gymnasium_check_env(rules):
    check_env(make_gym(rules).unwrapped)


def test_sb3_check_env(rules):
    sb3_check_env(make_gym(rules, render_mode="rgb_array"), skip_render_check=False)


def test_pettingzoo_api(rules):
    pettingzoo_checks.api_test(make_aec(rules))


def test_pettingzoo_parallel_api(rules):
    pettingzoo_checks.parallel_api_test(make_parallel(rules))


def test_pettingzoo_seed(rules):
    pettingzoo_checks.seed_test(partial(make_aec, rules))


def test_pettingzoo_parallel_seed(rules):
    pettingzoo_checks.parallel_seed_test(partial(make_parallel, rules))


def test_pettingzoo_render(rules):
    pettingzoo_checks.render_test(partial(make_aec, rules))


def test_pettingzoo_state(rules):
    pettingzoo_checks.state_test(make_aec(rules), make_parallel(rules))

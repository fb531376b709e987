"""The libraries' own checkers. Each takes rules."""

from functools import partial

import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as pettingzoo_checks

from support.adapters import make_aec, make_gym, make_parallel


def sb3_check_env(rules):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(make_gym(rules, render_mode="rgb_array"), skip_render_check=False)


CHECKERS = {
    "gymnasium": lambda rules: check_env(make_gym(rules).unwrapped),
    "sb3": sb3_check_env,
    "api": lambda rules: pettingzoo_checks.api_test(make_aec(rules)),
    "parallel-api": lambda rules: pettingzoo_checks.parallel_api_test(make_parallel(rules)),
    "seed": lambda rules: pettingzoo_checks.seed_test(partial(make_aec, rules)),
    "parallel-seed": lambda rules: pettingzoo_checks.parallel_seed_test(
        partial(make_parallel, rules)
    ),
    "render": lambda rules: pettingzoo_checks.render_test(partial(make_aec, rules)),
    "state": lambda rules: pettingzoo_checks.state_test(make_aec(rules), make_parallel(rules)),
}


def every_checker(test):
    """Run a test with each as its `checker`."""
    # The checkers report most faults as warnings. Later filters take precedence.
    strictly = pytest.mark.filterwarnings(
        "error::UserWarning",
        "ignore:An illegal action was replaced",
        # PettingZoo excuses its own masked games from these by name.
        "ignore:Observation is not a NumPy array",
        "ignore:Observation space for each agent probably should be",
    )
    return pytest.mark.parametrize("checker", CHECKERS.values(), ids=CHECKERS)(strictly(test))

"""The generic solver shares no tables with the games' own, so each checks the other."""

import numpy as np
import pytest

from fox_agents import exact_value, solve
from fox_agents.registry import load_task
from fox_agents.solvers.generic import Solver
from fox_agents.solvers.resources import silent
from fox_envs import Decisions
from fox_envs.scripted import RandomPolicy
from support.positions import visited
from support.small_rules import tiny_outfoxed, tiny_race


@pytest.mark.parametrize("rules", [tiny_race(), tiny_outfoxed()], ids=["race", "outfoxed"])
def test_it_agrees_with_a_games_own_solver(rules):
    generic, own = Solver(load_task(rules)).optimum(silent), solve(rules)
    decisions = Decisions.of(visited(rules, RandomPolicy(), games=20))
    assert generic.exact
    assert generic.by_seat == pytest.approx(own.by_seat, abs=1e-5)
    np.testing.assert_allclose(
        generic.policy.action_values(decisions), own.policy.action_values(decisions), atol=1e-5
    )


@pytest.mark.parametrize("partner", [None, "detective"])
def test_optimal_does_not_stall_where_that_costs_nothing(partner):
    """Every search matches, so a hat may stay where it is for ever."""
    rules = tiny_outfoxed(die=[1], board="S.......a.....b")
    best = Solver(load_task(rules, partner=partner)).optimum(silent)
    assert best.value == pytest.approx(1)
    assert exact_value(rules, best.policy, partner=partner).value == pytest.approx(1)

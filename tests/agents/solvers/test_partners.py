"""The best response to partners."""

import dataclasses

import pytest

from fox_agents import exact_value, load_agent, solve
from fox_agents.registry import load_task
from fox_agents.solvers.generic import Solver
from fox_agents.solvers.resources import silent
from fox_envs import Policy, family
from fox_train import evaluate
from support.adapters import Restless, first_legal
from support.small_rules import random_outfoxed, tiny_outfoxed

SCRIPTS = ["random", "detective", "cautious", "forgetful"]


def assert_agrees_with_the_generic_solver(rules, partner):
    generic = Solver(load_task(rules, partner=partner)).optimum(silent)
    ours = solve(rules, partner=partner)
    assert (ours.kind, ours.exact) == ("optimum", True)
    assert ours.by_seat == pytest.approx(generic.by_seat, abs=1e-6)
    played = exact_value(rules, ours.policy, partner=partner)
    assert played.by_seat == pytest.approx(generic.by_seat, abs=1e-6)


@pytest.mark.parametrize("partner", SCRIPTS)
def test_beside_a_script_it_agrees_with_the_generic_solver(partner):
    assert_agrees_with_the_generic_solver(tiny_outfoxed(), partner)


def test_each_seat_may_have_another_partner():
    rules = tiny_outfoxed(players=3, board="a..Sb")
    assert_agrees_with_the_generic_solver(rules, ["random", "detective"])
    assert solve(rules, partner=["random", "detective"]).by_seat != pytest.approx(
        solve(rules, partner=["detective", "random"]).by_seat
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2, 4, 5, 7, 9, 10, 15, 24])
def test_it_agrees_under_other_tiny_rules(seed):
    rules = random_outfoxed(seed)
    small = {"players": 2, "track_length": min(rules.track_length, 6)}
    rules = type(rules).from_mapping(rules.to_dict() | small)
    assert_agrees_with_the_generic_solver(rules, SCRIPTS[seed % 4])


def test_it_lies_between_the_script_and_the_perfect_team():
    rules = tiny_outfoxed()
    for partner in ["cautious", first_legal]:
        beside = solve(rules, partner=partner).value
        assert exact_value(rules, partner).value + 0.01 < beside < solve(rules).value - 0.01
    assert solve(rules, partner="optimal").value == pytest.approx(solve(rules).value, abs=1e-6)


def test_games_bear_the_value_out():
    (rules,) = family("outfoxed-boards", "test", 1)
    best = solve(rules, partner="cautious")
    agent = load_agent("optimal", rules, partner="cautious")
    (result,) = evaluate(rules, agent, partner="cautious", games=40_000, regret=False).results
    # Four standard errors.
    assert result.by_seat == pytest.approx(best.by_seat, abs=0.014)


def test_beside_a_partner_with_a_memory_the_perfect_team_is_a_bound():
    found = solve(tiny_outfoxed(), partner=Restless())
    assert (found.kind, found.value) == ("upper_bound", solve(tiny_outfoxed()).value)


def test_a_policy_need_not_be_hashable():
    @dataclasses.dataclass
    class First(Policy):
        def act(self, decisions):
            return decisions.masks.argmax(axis=1)

    rules = tiny_outfoxed()
    assert exact_value(rules, First()).value == exact_value(rules, first_legal).value
    assert solve(rules, partner=First()).value == solve(rules, partner=first_legal).value

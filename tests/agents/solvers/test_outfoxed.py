import numpy as np
import pytest

from fox_agents import exact_value, load_agent, solve, solve_equilibrium
from fox_envs import Decisions, FoxError, Policy, load_rules
from fox_envs.catalog import load_game
from fox_train import evaluate
from support.expectimax import expectimax, played_value
from support.networks import random_network
from support.positions import visited
from support.sampling import tolerance
from support.small_rules import random_outfoxed, spread_outfoxed, tiny_outfoxed

MINI = "outfoxed-mini"
ROUNDING = 2e-6
FIVE = {"A": ["hat"], "B": ["hat", "scarf"], "C": ["scarf"], "D": [], "E": ["cane"]}
TINY = {
    "plain": tiny_outfoxed(),
    "three players": tiny_outfoxed(players=3, board="a.Sb"),
    "known deck": tiny_outfoxed(accuse_unseen=True),
    "from memory": tiny_outfoxed(from_memory=True),
    "more markers than paw spaces": tiny_outfoxed(suspects=FIVE, board="Sa", die=["eye", "eye", 1]),
    "more paw spaces than markers": tiny_outfoxed(board="abSc"),
    "no paws": tiny_outfoxed(die=["eye"]),
    "no eyes": tiny_outfoxed(die=[1]),
}


def test_mini_matches_the_independent_model():
    best = solve(MINI)
    assert (best.exact, best.by_seat) == (True, [pytest.approx(0.56381, abs=1e-5)])
    detective = exact_value(MINI, "detective")
    assert detective.exact
    assert detective.value == pytest.approx(0.4363, abs=tolerance(0.44, 2e6))


@pytest.mark.parametrize("rules", TINY.values(), ids=TINY)
def test_the_optimum_equals_expectimax(rules):
    assert solve(rules).value == pytest.approx(expectimax(rules), abs=ROUNDING)


@pytest.mark.parametrize(
    "rules", [*map(random_outfoxed, range(50)), *map(spread_outfoxed, range(10))]
)
def test_bound_optimum_and_planner_are_in_order(rules):
    best, paws = solve(rules), len(load_game(rules).board.paw_spaces)
    bounds = [solve(rules, detail=detail) for detail in range(1, paws + 1)]
    assert best.exact
    assert not any(bound.exact for bound in bounds)
    values = [*(bound.value for bound in bounds), best.value, exact_value(rules, "planner").value]
    assert (np.diff(values) <= ROUNDING).all(), values
    # The engine's own rules, played by the tables, give what the tables promise.
    assert exact_value(rules, best.policy).value == pytest.approx(best.value, abs=1e-5)


@pytest.mark.parametrize("from_memory", [False, True])
def test_optimal_wins_as_often_as_it_promises(from_memory):
    rules, games = load_rules(MINI, from_memory=from_memory), 100_000
    (played,) = evaluate(rules, "optimal", games=games, regret=False).results
    assert played.win_rate == pytest.approx(solve(rules).value, abs=tolerance(0.5, games))
    assert solve(rules).policy.exact != from_memory


def test_action_values_are_the_mean_of_what_follows():
    rules = load_rules(MINI)
    optimal = solve(rules).policy

    def value(state, move):
        child = state.clone()
        (child.force if state.is_chance else child.apply)(move)
        if child.is_over:
            return child.outcome(0) == "win"
        if child.is_chance:
            return sum(chance * value(child, each) for each, chance in child.chance_outcomes())
        return np.nanmax(optimal.action_values(Decisions.of([child])))

    for state in visited(rules, load_agent("cautious", rules), 6):
        mask = state.action_mask()
        expected = [value(state, action) if legal else np.nan for action, legal in enumerate(mask)]
        found = optimal.action_values(Decisions.of([state]))[0]
        np.testing.assert_allclose(found, expected, atol=ROUNDING)


@pytest.mark.parametrize("name", ["plain", "from memory"])
@pytest.mark.parametrize("deterministic", [True, False])
def test_a_network_is_valued_as_expectimax_values_it(name, deterministic):
    network = random_network(TINY[name], seed=3, deterministic=deterministic)
    expected = played_value(TINY[name], network)
    rounding = 1e-8 if deterministic else 1e-6  # its probabilities are single precision
    assert exact_value(TINY[name], network).value == pytest.approx(expected, abs=rounding)


def test_optimal_does_not_dawdle_when_time_costs_nothing():
    (played,) = evaluate(load_rules(MINI, track_length=600), "optimal", games=500).results
    assert played.win_rate == 1


def test_a_team_that_circles_for_ever_does_not_win():
    class Dawdles(Policy):
        def act(self, decisions):
            stay = decisions.game.first_move + decisions.game.board.start
            return np.where(decisions.masks[:, stay], stay, 0)

    found = exact_value(TINY["no eyes"], Dawdles())
    assert (found.value, found.exact) == (0, True)


def test_a_team_has_no_equilibrium():
    with pytest.raises(FoxError, match="co-operative"):
        solve_equilibrium(MINI)

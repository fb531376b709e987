from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given

from fox_agents import MCTS, exact_value, load_agent, solve
from fox_agents.fleeting_foxes.lookahead import calibration
from fox_envs import Decisions, FoxError, load_rules
from fox_train import evaluate
from fox_train.evaluation import contest
from support.positions import visited
from support.sampling import tolerance
from support.strategies import LARGEST_RULES, any_rules, seeded


def test_lookahead_wins_at_least_68_percent_of_duels():
    (result,) = evaluate("fleeting-foxes-duel", "lookahead", games=40_000).results
    assert result.win_rate - tolerance(0.7, 40_000) > 0.68


@pytest.mark.parametrize("changes", [{}, {"players": 3, "neutral_fox": True}], ids=str)
def test_lookahead_is_as_symmetric_as_the_solver_assumes(changes):
    rules = load_rules("fleeting-foxes-mini", **changes)
    lookahead = load_agent("lookahead", rules)
    unknown = type("Unknown", (type(lookahead),), {})(rules)
    assumed, checked = (exact_value(rules, each).by_seat for each in (lookahead, unknown))
    assert assumed == pytest.approx(checked, abs=1e-5)


def test_planner_is_far_ahead_of_detective():
    (gain,) = evaluate("outfoxed-expert", ["planner", "detective"], games=8000).differences
    assert gain.ci95[0] > 0.075


@pytest.mark.parametrize("from_memory", [False, True])
def test_planner_is_nearly_perfect_on_the_mini_game(from_memory):
    rules = load_rules("outfoxed-mini", from_memory=from_memory)
    assert exact_value(rules, "planner").value > solve(rules).value - 0.005


@pytest.mark.parametrize(
    ("preset", "baseline"), [("fleeting-foxes-mini", "greedy"), ("outfoxed-mini", "detective")]
)
def test_mcts_improves_on_the_baseline_that_guides_it(preset, baseline):
    (gain,) = evaluate(preset, ["mcts", baseline], games=2000, regret=False).differences
    assert gain.ci95[0] > 0.04


def test_more_simulations_play_better():
    few, many = evaluate("fleeting-foxes-mini", [MCTS(10), MCTS(1000)], games=600).results
    assert many.regret_ci95[1] < few.regret_ci95[0]


@pytest.mark.parametrize(("preset", "agent"), [("outfoxed", "planner"), ("fleeting-foxes", "mcts")])
def test_games_do_not_depend_on_the_batch(preset, agent, monkeypatch):
    whole = evaluate(preset, agent, games=40).results
    monkeypatch.setattr(contest, "BATCH_SIZE", 12)
    assert evaluate(preset, agent, games=40).results == whole


@seeded(40)
@given(any_rules())
@example(LARGEST_RULES[1])
@example(LARGEST_RULES[2])
@pytest.mark.slow
def test_they_play_any_rules(values):
    rules = load_rules(values, max_turns=12)
    states = visited(rules, load_agent("cautious" if "board" in values else "random", rules), 2)
    if not states:
        return
    decisions = Decisions.of(states, seed=0)
    valuer = load_agent("planner" if "board" in values else "lookahead", rules)
    # A rough fit is enough to see that the values are chances.
    with mock.patch.multiple(calibration, _MOVES=5000, _PLAYOUTS_A_ROUND=20, _FINAL_PLAYOUTS=20):
        chances, legal = valuer.action_values(decisions), decisions.masks == 1
    assert np.isnan(chances[~legal]).all()
    assert ((chances[legal] >= 0) & (chances[legal] <= 1)).all()
    for policy in (valuer, MCTS(20)):
        assert legal[np.arange(len(states)), policy.act(decisions)].all()


def test_they_refuse_what_they_were_not_made_for():
    with pytest.raises(FoxError, match="other rules"):
        load_agent(load_agent("planner", "outfoxed-mini"), "outfoxed")
    with pytest.raises(FoxError, match="no file, folder or outfoxed agent named 'lookahead'"):
        load_agent("lookahead", "outfoxed")
    with pytest.raises(FoxError, match="simulations"):
        MCTS(0)

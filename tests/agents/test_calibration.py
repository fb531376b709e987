"""Estimates come true. benchmarks/calibration.py does the same with more games, on every preset."""

import hashlib
import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from fox_agents import load_agent
from fox_agents.fleeting_foxes.lookahead.calibration import Calibration
from fox_agents.fleeting_foxes.lookahead.policy import Lookahead
from fox_agents.game_agents import best_values
from fox_agents.playouts import Playouts
from fox_agents.registry import load_task
from fox_envs import Decisions, load_rules, preset_names
from fox_envs.catalog import load_game
from fox_envs.task import Task
from fox_train import evaluate
from support.positions import visited
from support.sampling import tolerance

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "calibration.py"))


@pytest.mark.parametrize(
    ("preset", "digest", "wins"),
    [
        ("fleeting-foxes", "e78907408b98c11c", 7208),
        ("fleeting-foxes-duel", "4a006e93a1cdeffe", 14375),
        ("fleeting-foxes-mini", "90803d5e4b53c8fb", 10846),
        ("fleeting-foxes-long", "b797b3000f322f1f", 8265),
    ],
)
def test_lookahead_plays_as_its_identity_says_and_fits_nothing(preset, digest, wins, monkeypatch):
    """Solved tables and evaluation folders are kept under it, so other play needs another."""
    assert Lookahead.identity == "lookahead 1"
    monkeypatch.delattr(Calibration, "by_play")
    rules = load_rules(preset)
    lookahead = load_agent("lookahead", rules)
    moves = lookahead.act(Decisions.of(visited(rules, load_agent("random", rules), 40)))
    assert hashlib.sha256(bytes(moves.tolist())).hexdigest().startswith(digest)
    assert evaluate(rules, lookahead, games=20_000, regret=False).results[0].wins == wins


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "opponent"),
    [
        (load_rules("fleeting-foxes-long"), "greedy"),
        (load_rules("fleeting-foxes-duel"), "random"),
        (load_rules("fleeting-foxes", players=3, fox_die=[2, 3, 5, 6], hen_start=9), "greedy"),
    ],
    ids=["long", "against random", "own rules"],
)
def test_the_estimates_of_a_race_come_true(rules, opponent):
    rival = load_agent(opponent, rules)
    found = list(
        SCRIPT["tenths"](best_values(task := Task.of(rules, rival), None).values, task, games=2000)
    )
    assert len(found) >= 12
    assert max(abs(each["shown"] - each["won"]) for each in found) < 0.05


def test_lookahead_gives_its_own_move_the_highest_chance():
    rules = load_rules("fleeting-foxes-mini")
    lookahead = load_agent("lookahead", rules)
    decisions = Decisions.of(visited(rules, load_agent("random", rules), 100))
    chances = lookahead.action_values(decisions)
    own = chances[np.arange(len(chances)), lookahead.act(decisions)]
    np.testing.assert_allclose(own, np.nanmax(chances, axis=1), atol=1e-4)


@pytest.mark.parametrize(
    ("preset", "opponent"), [("fleeting-foxes-mini", "greedy"), ("outfoxed-mini", None)]
)
def test_playouts_win_as_often_as_the_exact_values_say(preset, opponent):
    game, optimal = load_game(preset), load_agent("optimal", preset)
    playouts = Playouts(load_task(preset, opponent), seed=0)
    stray = playouts.straying(optimal.act, 0.5)
    decisions = Decisions.of_records(game, playouts.positions(stray, 5000))
    actions = stray(decisions)
    exact = optimal.action_values(decisions)[np.arange(len(actions)), actions]
    wins = playouts.wins(decisions.records, actions, optimal.act)
    for half in (exact < 0.5, exact >= 0.5):
        assert wins[half].mean() == pytest.approx(
            exact[half].mean(), abs=tolerance(0.5, half.sum())
        )


def test_the_shipped_agent_estimates_only_against_the_opponent_that_it_knows():
    rules = load_rules("fleeting-foxes-duel")
    names = [
        best_values(load_task(rules, opponent), None).values.name
        for opponent in ("greedy", "random", "mcts")
    ]
    assert names == ["champion", "lookahead", "champion"]


@pytest.mark.slow
def test_the_script_fails_on_scores_that_are_not_chances(monkeypatch, capsys):
    monkeypatch.setattr(Lookahead, "action_values", Lookahead._scores)
    assert SCRIPT["main"](["fleeting-foxes-mini"]) == 1
    assert "MISSED" in capsys.readouterr().out


def test_the_stored_figures_cover_every_preset_and_hold():
    results = json.loads(SCRIPT["STORED"].read_text(encoding="utf-8"))["results"]
    assert [(each["preset"], each["estimator"], each["opponent"]) for each in results] == [
        (preset, estimator.name, task.others.name)
        for preset in preset_names()
        for estimator, task in SCRIPT["estimators"](load_rules(preset))
    ]
    tenths = [tenth for each in results for tenth in each["tenths"]]
    assert max(abs(each["shown"] - each["won"]) for each in tenths) <= 0.05

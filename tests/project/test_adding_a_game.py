"""The toy game in examples/pig gets everything from the engine, which does not know of it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from fox_agents import MCTS
from fox_envs import FoxError, State, catalog, load_rules
from fox_train import evaluate, sweep, train
from fox_train.classroom.match import Match
from fox_train.classroom.web.app import make_app
from fox_train.classroom.web.guard import Guard
from fox_train.classroom.web.menu import Menu
from support.conformance import CHECKS
from support.official_checkers import every_checker
from support.runs import BRIEF
from support.table import legal, outcomes, play, stored

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module", autouse=True)
def pig():
    """Other tests see only our own games."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)
        patch.setattr(catalog, "_entry_points", dict(catalog._entry_points))
        patch.delitem(sys.modules, "pig", raising=False)
        yield __import__("pig")


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(("players", "goal"), [(2, 30), (3, 2), (4, 100)])
def test_conformance(check, players, goal):
    for seed in range(3):
        check(load_rules("pig", players=players, goal=goal), seed)


@every_checker
def test_official_checker(checker):
    checker(load_rules("pig"))


def test_its_rules():
    state = State("pig", players=2, goal=10)
    assert legal(state) == ["roll"]
    play(state, "roll", "die 6", "hold", "roll", "die 5", "roll", "die 1")
    assert (stored(state, "score")[:2], state.player) == ([6, 0], 0)
    assert outcomes(play(state, "roll", "die 4")) == ["win", "rival"]


def test_it_is_searched_trained_on_and_evaluated(tmp_path):
    rules = load_rules("pig", players=2)
    run = train(rules, BRIEF["maskable-ppo"], out=tmp_path / "run")
    searching, random, _ = evaluate(rules, [MCTS(50), "random", run.folder], games=400).results
    assert searching.ci95[0] > random.ci95[1]


def test_a_sweep_says_that_it_cannot_train_on_it(tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES)  # where a folder has the game's name
    with pytest.raises(FoxError, match="only the built-in games"):
        sweep({"rules": "pig"}, tmp_path)


def test_the_web_page_plays_it():
    client = make_app(Menu(load_rules("pig"), []), Guard("127.0.0.1")).test_client()
    name = client.get("/api/menu").json["rules"][0]["name"]
    view = client.post("/api/games", json={"rules": name, "seed": 1}).json
    view = client.post(f"/api/games/{view['id']}/move", json={"revision": 0, "action": 0}).json
    assert view["log"][-1] == str(Match(load_rules("pig"), 1).play(0))


def test_its_own_command():
    command = [sys.executable, "-m", "pig", "eval", "pig", "--games=100", "--json"]
    printed = subprocess.run(command, cwd=EXAMPLES, capture_output=True, check=True).stdout
    assert [each["agent"] for each in json.loads(printed)["results"]] == ["steady", "random"]

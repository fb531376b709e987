"""The toy game in examples/pig gets everything from the engine, which does not know of it."""

import json
import math
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from fox_agents import (
    MCTS,
    TooLargeError,
    as_mdp,
    exact_value,
    exploitability,
    load_agent,
    solve,
    solve_equilibrium,
)
from fox_agents.solvers import generic
from fox_envs import FoxError, State, catalog, load_rules
from fox_train import evaluate, sweep, train
from fox_train.classroom.match import Match
from fox_train.classroom.web.app import make_app
from fox_train.classroom.web.guard import Guard
from fox_train.classroom.web.menu import Menu
from support.conformance import CHECKS
from support.expectimax import expectimax, played_value
from support.official_checkers import every_checker
from support.runs import BRIEF
from support.table import legal, outcomes, play, stored
from support.tables import arbitrary_policy, value_iteration, win_chance

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module", autouse=True)
def pig(tmp_path_factory):
    """As pip would install it. Other tests see only our own games."""
    site = tmp_path_factory.mktemp("site")
    project = tomllib.loads((EXAMPLES / "pig/pyproject.toml").read_text())["project"]
    ((group, points),) = project["entry-points"].items()
    points |= {"broken": "no_such_module", "silent": "json"}
    (about := site / "fox_pig-0.1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: fox-pig\nVersion: 0.1.0\n")
    listed = "".join(f"{name} = {module}\n" for name, module in points.items())
    (about / "entry_points.txt").write_text(f"[{group}]\n{listed}")
    with pytest.MonkeyPatch.context() as patch:
        for folder in (EXAMPLES, site):
            patch.syspath_prepend(folder)
            patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        patch.setattr(catalog, "_entry_points", dict(catalog._entry_points))
        patch.delitem(sys.modules, "pig", raising=False)
        catalog.installed_games.cache_clear()
        yield
    catalog.installed_games.cache_clear()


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


def test_strong_ppo_says_what_it_lacks(tmp_path):
    with pytest.raises(FoxError, match="pig describes no features of its moves; use maskable-ppo"):
        train("pig", "strong-ppo", out=tmp_path / "run")


@pytest.mark.slow
def test_a_sweeps_workers_find_it(tmp_path):
    rules = {"game": "pig", "players": 2, "goal": 10}
    ended = sweep({"rules": rules, "recipe": BRIEF["q-learning"]}, tmp_path)
    assert ended.failed == {}
    assert set(json.loads((ended.finished[0] / "curve.json").read_text())["baselines"]) == {
        "steady",
        "chasing",
        "random",
    }


def test_a_sweep_refuses_a_game_that_its_workers_would_not_find(tmp_path, monkeypatch):
    load_rules("pig")
    monkeypatch.setattr("fox_train.sweeps.plan.installed_games", dict)
    with pytest.raises(FoxError, match="install it, with an entry point"):
        sweep({"rules": "pig"}, tmp_path)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("broken", "cannot be loaded"), ("silent", "should call"), ("pgi", "did you mean 'pig'")],
)
def test_a_game_that_cannot_be_had_is_named(name, cause):
    with pytest.raises(FoxError, match=cause):
        load_rules(name)


@pytest.mark.parametrize(("players", "goal"), [(2, 9), (3, 4)])
def test_the_generic_solver_agrees_with_expectimax(players, goal):
    rules = load_rules("pig", players=players, goal=goal)
    random, steady = (load_agent(name, rules) for name in ("random", "steady"))
    best = [expectimax(rules, seat, random) for seat in range(players)]
    played = [played_value(rules, steady, seat, random) for seat in range(players)]
    assert solve(rules, opponent="random").by_seat == pytest.approx(best, abs=1e-8)
    assert exact_value(rules, "steady", opponent="random").by_seat == pytest.approx(
        played, abs=1e-8
    )
    assert exact_value(rules, "optimal", opponent="random").by_seat == pytest.approx(best, abs=1e-5)
    gains = [best[seat] - played_value(rules, random, seat, random) for seat in range(players)]
    assert exploitability(rules, "random") == pytest.approx(max(gains), abs=1e-8)


@pytest.mark.parametrize(("players", "goal"), [(2, 9), (3, 4)])
def test_it_is_a_table(players, goal):
    rules = load_rules("pig", players=players, goal=goal)
    mdp = as_mdp(rules, "random")
    policy = arbitrary_policy(mdp)
    played = exact_value(rules, mdp.agent(probabilities=policy), opponent="random")
    assert value_iteration(mdp)[1] == pytest.approx(solve(rules, opponent="random").value, abs=1e-8)
    assert win_chance(mdp, policy) == pytest.approx(played.value, abs=1e-8)


def test_it_gets_regret_and_explanations(fox):
    arguments = "--set", "players=2", "--agent", "optimal", "--agent", "Steady", "--explain"
    found = json.loads(fox("eval", "pig", *arguments, "--games", 4000, "--json")[1])
    best, steady = found["results"]
    exact = found["reference"]["value"] - exact_value(load_rules("pig", players=2), "steady").value
    assert best["ci95"][0] < found["reference"]["value"] < best["ci95"][1]
    assert (best["regret"], best["costliest"]) == (pytest.approx(0, abs=1e-6), [])
    assert steady["regret_ci95"][0] < exact < steady["regret_ci95"][1]
    assert steady["costliest"][0]["exact"]


def test_its_diagnosis_has_a_page_without_kinds(fox):
    rules = "pig", "--set=players=2", "--set=goal=10"
    assert fox("diagnose", *rules, "--agent=random", "--games=50", "--out=found")[0] == 0
    page = Path("found/index.html").read_text(encoding="utf-8")
    assert "kind of mistake" not in page
    for text in "has a regret of", "By stage", "By size", "in the pot</text>":
        assert text in page


def test_rules_too_large_for_it_are_refused_with_the_figure(monkeypatch):
    monkeypatch.setattr("fox_agents.solvers.generic.MOST_POSITIONS", 9000)
    with pytest.raises(TooLargeError, match="over 9,000 positions"):
        solve("pig")
    monkeypatch.setattr("fox_agents.mdp.building.MOST_POSITIONS", 9000)
    with pytest.raises(TooLargeError, match="over 9,000 positions"):
        as_mdp("pig")
    with pytest.raises(FoxError, match="no solver for an equilibrium"):
        solve_equilibrium("pig")


def test_the_web_page_plays_it():
    client = make_app(Menu(load_rules("pig"), []), Guard("127.0.0.1")).test_client()
    name = client.get("/api/menu").json["rules"][0]["name"]
    view = client.post("/api/games", json={"rules": name, "seed": 1}).json
    view = client.post(f"/api/games/{view['id']}/move", json={"revision": 0, "action": 0}).json
    assert view["log"][-1] == str(Match(load_rules("pig"), 1).play(0))


def test_the_plain_command_finds_it(tmp_path):
    command = [sys.executable, "-m", "fox_train", "eval", "pig", "--games=100", "--json"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    names = [each["agent"] for each in json.loads(printed)["results"]]
    assert names == ["steady", "chasing", "random"]


def test_the_advice_on_an_opponent_that_is_never_cached_works(fox):
    line = ["eval", "pig", "--set=players=2", "--set=goal=10", "--opponent=chasing", "--games=50"]
    assert "--solve" in fox(*line, "--agent=steady")[1]
    assert "--agent optimal" in fox(*line, "--agent=steady", "--explain")[2]
    for more in "--solve", "--agent=optimal":
        assert "Regret is in points" in fox(*line, "--agent=steady", more, "--explain")[1]


def test_rules_that_take_more_than_a_moment_are_counted_once(empty_cache, monkeypatch):
    def reference(most):
        monkeypatch.setattr(generic, "_MOST_COUNTED", most)
        return evaluate(load_rules("pig", players=2, goal=11), "random", games=2).reference

    monkeypatch.setattr(generic, "_few_positions", lambda rules: math.inf)
    assert reference(10) is None
    assert reference(10**5).exact
    monkeypatch.setattr(generic, "_positions", None)
    assert reference(10**5).exact

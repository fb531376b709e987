"""Where the regret comes from, and that the cache changes no figure."""

import json
import math
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from fox_agents import solve
from fox_agents.game_agents import solver_for
from fox_agents.outfoxed.solver import bound
from fox_agents.registry import load_task
from fox_agents.solvers import effort, generic, resources
from fox_agents.solvers.resources import silent
from fox_envs import FoxError, family, load_rules
from fox_envs.catalog import preset_names
from fox_train import Tracker, evaluate
from fox_train.evaluation import references
from support.adapters import Restless, first_legal
from support.fallible import Flaky
from support.small_rules import tiny_outfoxed, tiny_race

RACE, CASE = "fleeting-foxes-mini", "outfoxed-mini"
QUICK = [RACE, CASE, "fleeting-foxes", "fleeting-foxes-duel"]
DEAR = [name for name in preset_names() if name not in QUICK]
RACES = [tiny_race(players=2, track=track) for track in (".E..", "...H", "....")]
CASES = [tiny_outfoxed(board=board) for board in ("a...Sb", "aS...b")]
# Too large to solve exactly, yet quick to bound.
WIDE = load_rules(CASE, players=4, board="a" + "." * 30 + "S" + "." * 30 + "bc")
STORED = Path(__file__).parents[1] / "stored" / "1"


@pytest.fixture
def all_dear(monkeypatch, empty_cache):
    """Small rules stand in for those that take minutes."""
    monkeypatch.setattr(generic, "QUICK", 0)


@pytest.fixture(params=["quick", "dear"])
def either_cost(request, empty_cache):
    if request.param == "dear":
        request.getfixturevalue("all_dear")
    return request.param


def work(rules, opponent=None, **more):
    rules = load_rules(rules)
    return solver_for(load_task(rules, opponent, **more)).quick(silent)


@pytest.mark.parametrize("preset", DEAR)
def test_a_dear_preset_has_its_regret_with_no_solve(preset, fox, empty_cache):
    found = json.loads(fox("eval", preset, "--agent", "random", "--games", 40, "--json")[1])
    (result,) = found["results"]
    assert result["regret"] == found["reference"]["value"] - result["win_rate"]
    assert (found["no_regret"], result["adjusted"]) == ("", None)
    assert not empty_cache.exists()


def test_the_full_game_beside_any_partner_has_the_teams_bound(empty_cache):
    team = evaluate("outfoxed-memory", "random", games=4).reference
    for partner in "cautious", "planner", first_legal, Restless():
        assert evaluate("outfoxed-memory", "random", partner=partner, games=4).reference == team


def test_a_run_and_its_report_have_it_too(fox, empty_cache):
    with Tracker("outfoxed-expert", "mine", out="run", curve_games=8, final_games=40) as run:
        run.record(1, "detective")
    assert run.evaluation.results[0].regret is not None
    assert "| **perfect play** | at most 80.27% |" in fox("report", "run", "--games", 8)[1]


def test_what_is_solved_unasked():
    assert [name for name in preset_names() if work(name)] == sorted(QUICK)
    assert work("fleeting-foxes", "lookahead")
    assert work(CASE, partner="planner")
    assert work(load_rules("outfoxed", players=2))
    assert not work("fleeting-foxes", "champion")
    assert not work(RACE, first_legal)
    assert not work(load_rules("outfoxed", track_length=1000, fox_steps=1))
    # With dice this alike and nothing to scatter the foxes, the sweeps take long to settle.
    slow = load_rules("fleeting-foxes", track="." * 30, fox_die=[1, 2], hen_die=[1, 2])
    assert not work(slow)
    assert work(load_rules(slow, hen_die=[3, 4]))


@pytest.mark.parametrize("name", ["race-tracks", "outfoxed-boards"])
def test_a_familys_test_split_is_quick(name):
    assert sum(work(rules).seconds for rules in family(name, "test", 100)) < effort.QUICK_LIST / 2


@pytest.mark.parametrize("preset", [RACE, CASE])
@pytest.mark.parametrize("explain", [0, 3])
def test_the_cache_changes_no_figure(preset, explain, either_cost, monkeypatch, tmp_path):
    monkeypatch.setattr(bound, "QUICK", 0)

    def figures():
        csv = tmp_path / "games.csv"
        return evaluate(preset, "random", games=200, explain=explain, csv=csv), csv.read_bytes()

    empty = figures()
    solve(preset)
    assert figures() == empty
    assert empty[0].results[0].regret is not None
    assert (empty[0].results[0].adjusted is None) == (either_cost == "dear")


@pytest.mark.parametrize("begins_full", [False, True])
def test_a_folder_goes_on_after_the_cache_changed(begins_full, either_cost, empty_cache, tmp_path):
    unbroken = evaluate(RACE, Flaky(), games=200)
    shutil.rmtree(empty_cache, ignore_errors=True)
    if begins_full:
        solve(RACE)
    with pytest.raises(TimeoutError):
        evaluate(RACE, Flaky(70), games=200, out=tmp_path / "out")
    shutil.rmtree(empty_cache) if begins_full else solve(RACE)
    assert evaluate(RACE, Flaky(), games=200, out=tmp_path / "out", unchanged=True) == unbroken


def test_nor_does_it_change_a_report(either_cost, fox, empty_cache):
    with Tracker(RACE, "mine", out="run", curve_games=8, final_games=200) as run:
        run.record(1, "greedy")
    shutil.rmtree(empty_cache, ignore_errors=True)
    _, empty, _ = fox("report", "run", "--games", 200, "--json")
    solve(RACE)
    assert fox("report", "run", "--games", 200, "--json")[1] == empty
    assert json.loads(empty)["tasks"][0]["reference"]["exact"]


def test_nor_the_action_values_of_datasets_and_wrappers(empty_cache, monkeypatch):
    monkeypatch.setattr(generic, "BRIEF", 0)
    monkeypatch.setattr("fox_agents.fleeting_foxes.solver.solve._BEARABLE", 0)
    rules = solve(RACE).rules
    assert solver_for(load_task(rules)).within_reach(silent) is None


def test_a_quick_bound_is_proved_unasked_and_only_a_tighter_one_changes_it(
    empty_cache, monkeypatch
):
    def best():
        return evaluate(WIDE, "random", games=4).reference.value

    monkeypatch.setattr(bound, "_USUAL_ROUTES", 300)
    unasked = best()
    assert solver_for(load_task(WIDE)).known().detail == 2
    # Every detail gives the same bound here, so the cache is given figures that can be told apart.
    entry = bound._entry(WIDE)
    for detail, expected in (1, unasked), (3, 0.25):
        entry.store(entry.load() | {f"detail {detail}": np.full(2, 0.25)})
        assert best() == expected


@pytest.mark.parametrize(("detail", "is_used"), [(6, False), (7, False), (8, True)])
def test_only_more_detail_takes_the_place_of_a_shipped_bound(detail, is_used, fox, empty_cache):
    shipped = solve("outfoxed-expert").value
    # Proving these takes hours, so the cache is given a figure that can be told apart.
    entry = bound._entry(load_rules("outfoxed"))
    entry.store({f"detail {detail}": np.full(12, 0.75)})
    expected = 0.75 if is_used else shipped
    assert evaluate("outfoxed-expert", "random", games=4).reference.value == expected
    assert solve("outfoxed-expert").value == expected
    out = fox("solve", "outfoxed-expert", "--detail", detail)[1]
    assert ("shipped bound, of detail 7, is tighter: at most 80.27%" in out) == (detail < 7)


def test_solve_asks_for_the_judge_on_dear_rules(all_dear, fox):
    judged = json.loads(fox("eval", RACE, "--solve", "--games", 100, "--json")[1])
    assert all(result["adjusted"] for result in judged["results"])
    assert evaluate(RACE, "greedy", games=100).results[0].adjusted is None
    with pytest.raises(FoxError, match="neither is asked for"):
        evaluate(RACE, "greedy", solve=True, regret=False)


def test_the_command_that_it_names_gives_the_regret(all_dear, fox):
    asked = "eval", RACE, "--opponent", "lookahead", "--games", 100
    before = json.loads(fox(*asked, "--json")[1])
    assert before["reference"] is None
    assert before["no_regret"] in fox(*asked)[1]
    command = shlex.split(before["no_regret"].split("`")[1])
    assert fox(*command[1:])[0] == 0
    after = json.loads(fox(*asked, "--json")[1])
    assert (after["no_regret"], after["reference"]["exact"]) == ("", True)
    for then, now in zip(before["results"], after["results"], strict=True):
        assert now == then | {key: now[key] for key in ("regret", "regret_ci95")}


def test_a_report_says_why_too(all_dear, fox):
    with Tracker(RACES[0], "mine", out="run", curve_games=8, final_games=8) as run:
        run.record(1, "greedy")
    assert "fox solve RULES" in run.evaluation.no_regret
    assert "fox solve RULES" in fox("report", "run", "--games", 8)[1]


def test_the_reason_fits_the_opponent():
    def why(opponent, **more):
        return evaluate(RACES[0], "random", opponent=opponent, games=2, **more).no_regret

    assert "--solve" in why(first_legal)
    assert why(first_legal, solve=True) == why(first_legal, regret=False) == ""
    for opponent in "mcts", Restless():
        assert "--opponent greedy" in why(opponent)
    with pytest.warns(UserWarning, match="max_turns"):
        assert "max_turns" in evaluate(tiny_outfoxed(max_turns=1), "random", games=40).no_regret


def test_a_list_is_solved_by_its_total_work(empty_cache, monkeypatch):
    total = sum(work(rules).seconds for rules in RACES)
    monkeypatch.setattr(references, "QUICK_LIST", 0.99 * total)
    assert "--solve" in evaluate(RACES, "greedy", games=60).no_regret
    assert not empty_cache.exists()
    asked = evaluate(RACES, "greedy", games=60, solve=True)
    cached = evaluate(RACES, "greedy", games=60)
    assert (cached.reference, cached.results[0].adjusted) == (asked.reference, None)
    monkeypatch.setattr(references, "QUICK_LIST", 1.01 * total)
    assert evaluate(RACES, "greedy", games=60) == asked


def test_a_list_of_presets_has_their_figures(empty_cache):
    presets = ["outfoxed", "outfoxed-hard"]
    mean = math.fsum(solve(each).value for each in presets) / 2
    assert evaluate(presets, "random", games=4).reference.value == pytest.approx(mean)


def test_nothing_is_solved_for_a_list_that_one_member_leaves_without_regret(
    empty_cache, monkeypatch
):
    cheaper, dearer = sorted(RACES[1:], key=lambda rules: work(rules).seconds)
    monkeypatch.setattr(generic, "QUICK", work(cheaper).seconds)
    assert evaluate([cheaper, dearer], "greedy", games=4).reference is None
    assert not empty_cache.exists()


def test_short_of_memory_the_shipped_figure_stands_in(empty_cache, monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 10**8)
    with pytest.warns(UserWarning, match=r"not solved.*0\.1 GB is available"):
        assert evaluate("fleeting-foxes", "greedy", games=4).reference.exact


@pytest.mark.parametrize("rules", [CASES[0], CASES], ids=["one", "a list"])
@pytest.mark.parametrize("explain", [0, 2])
def test_a_folder_keeps_to_its_judge(rules, explain, all_dear, tmp_path):
    def run(folder, agents, **more):
        return evaluate(rules, agents, games=60, explain=explain, out=tmp_path / folder, **more)

    (plain,) = run("plain", "cautious").results
    again, random = run("plain", ["cautious", "random"], solve=True).results
    assert again.regret is not None
    assert (again.costliest, again.adjusted, random.adjusted) == (plain.costliest, None, None)
    assert not any(each.exact for each in random.costliest)

    judged = run("judged", "cautious", solve=True)
    with pytest.raises(FoxError, match="--solve"):
        run("judged", "cautious")
    assert run("judged", "cautious", solve=True) == judged


def test_a_stored_folder_keeps_the_games_of_pretrained_apart(all_dear, fox):
    folder = shutil.copytree(STORED / "evaluation-of-pretrained", Path("games"))
    before = json.loads((folder / "result.json").read_bytes())["results"]
    asked = "eval", "fleeting-foxes-duel", "--games=8", "--explain", "--out=games", "--json"
    status, out, err = fox(*asked, "--agent=pretrained", "--agent=greedy", "--agent=champion")
    assert status == 0
    assert "the judge pretrained, not champion" in err
    *after, champion = json.loads(out)["results"]
    for then, now in zip(before, after, strict=True):
        assert all(now[key] == then[key] for key in ("agent", "outcomes", "by_seat"))
        unknown = {"kind": "", "step": None, "reply": None, "reasoning": None}
        assert now["costliest"] == [each | unknown for each in then["costliest"]]
    assert (champion["games"], (folder / "agent-2.games").exists()) == (8, True)

    (folder / "agent-0.games").unlink()
    status, _, err = fox(*asked, "--agent=pretrained")
    assert status != 0
    assert "champion has replaced it" in err


def test_games_against_pretrained_are_not_joined_to_those_against_champion(tmp_path):
    folder = shutil.copytree(STORED / "evaluation-against-pretrained", tmp_path / "games")
    with pytest.raises(FoxError, match="the opponent pretrained, not champion"):
        evaluate("fleeting-foxes-duel", "greedy", opponent="champion", games=8, out=folder)
    stored = STORED / "evaluation-against-pretrained" / "result.json"
    assert (folder / "result.json").read_bytes() == stored.read_bytes()


@pytest.mark.slow
def test_the_duel_is_solved_unasked_and_judged():
    (result,) = evaluate("fleeting-foxes-duel", "greedy", games=2000).results
    assert result.adjusted.games == 2000
    # From the independent solver's 48.09%, within four standard errors.
    assert result.regret == pytest.approx(0.74134 - 0.48093, abs=0.015)

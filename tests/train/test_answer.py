"""What an evaluation, a run and a tournament lead with, and what a flag adds."""

import io
import json
import re
import sys
import types
from pathlib import Path

import pytest
from rich.console import Console

from fox_envs import load_rules
from fox_envs.rule_lists import load_rule_sets
from fox_train import evaluate, tournament, train
from fox_train.cli.sweep_tables import print_tasks
from fox_train.evaluation.results import AgentResult, Difference, Reference
from fox_train.evaluation.summary import Evaluation, print_evaluation
from fox_train.evaluation.tables import as_text, title

RACE, CASE = "fleeting-foxes-mini", "outfoxed-mini"
TABLE = {"algorithm": "q-learning", "steps": 2048, "envs": 64, "evaluations": 2}
TABLE |= {"curve_games": 20, "final_games": 400}


def rows(text):
    """The cells of each row of the first table."""
    lines = re.split(r"\n[-─]+\n", text)[1].partition("\n\n")[0].splitlines()
    return [re.split(r" {2,}", line.strip()) for line in lines]


def names(text):
    return [row[0] for row in rows(text)]


def tables(text):
    return len(re.findall(r"^[-─]+$", text, re.MULTILINE))


def at_80_columns(printing):
    text = io.StringIO()
    printing(Console(file=text, width=80))
    return text.getvalue()


def first_legal(observation, mask):
    return mask.argmax()


@pytest.mark.parametrize(
    ("line", "heading"),
    [
        (f"eval {CASE}", f"{CASE}: 12 games each"),
        (f"eval {CASE} --set players=3", f"{CASE} with players=3: "),
        (f"eval {CASE} --partner cautious", f"{CASE} beside cautious: "),
        (f"eval {RACE} --set hen_die=[1,2]", f"{RACE} with hen_die=[1, 2] against"),
        ("eval mine.yaml", "mine.yaml against greedy: "),
        ("eval both.yaml", "both.yaml (2 rule sets) against greedy: "),
        ("tournament mine.yaml --set players=3", "mine.yaml with players=3: 12 games a pairing"),
    ],
)
def test_the_heading_is_what_was_typed(fox, tmp_path, line, heading):
    (tmp_path / "mine.yaml").write_text(load_rules(RACE).to_yaml())
    (tmp_path / "both.yaml").write_text(f"rule_sets: [{RACE}, mine.yaml]")
    _, out, _ = fox(*line.split(), "--games", 12)
    assert out.startswith(heading)
    assert tables(out) == 1


def test_rules_without_a_name_are_told_by_their_preset_or_family():
    changed = load_rules(CASE, players=3, track_length=9)
    assert title(load_rule_sets(load_rules(CASE))) == CASE
    assert title(load_rule_sets(changed)) == f"{CASE} with players=3, track_length=9"
    assert title(load_rule_sets(load_rules(changed.to_dict()))) == title(load_rule_sets(changed))
    held_out = load_rule_sets("race-tracks:test:2")
    assert title(held_out) == "race-tracks:test:2 (2 rule sets)"
    held_out.typed = "mine.yaml"
    assert title(held_out) == "mine.yaml (2 rule sets of race-tracks:test:2)"


def test_one_table_has_the_agent_and_then_the_best_script():
    found = evaluate(RACE, ["random", "greedy", first_legal, "lookahead"], games=400)
    text, own = str(found), found.results[2]
    assert (repr(found), tables(text)) == (text, 1)
    assert names(text) == ["first_legal", "lookahead", "greedy", "random"]
    figures = [float(each) / 100 for each in re.findall(r"-?[\d.]+", " ".join(rows(text)[0][1:]))]
    expected = [own.win_rate, *own.ci95, own.regret, *own.regret_ci95]
    assert figures == pytest.approx(expected, abs=5.1e-5)
    lag = 100 * (own.regret - found.results[3].regret)
    assert f"first_legal trails lookahead, the best script here, by {lag:.2f} points" in text
    assert len(re.findall("beats|trails|do not tell", text)) == 1
    assert found.details().startswith(text)
    assert re.search(r"random +greedy +-", found.details())
    assert found.rules.hash in found.details()
    assert found.rules.hash not in text


def test_the_manual_shows_what_the_command_prints(fox):
    """But for its figures and their widths, since a network's rounding can change a game."""
    page = (Path(__file__).parents[2] / "docs" / "evaluation.md").read_text(encoding="utf-8")
    line, shown = re.search(r"```sh\nfox (.*?)```\s*```text\n(.*?)```", page, re.DOTALL).groups()
    shown, printed = (re.sub(r"[-\d─\s]", "", each) for each in (shown, fox(*line.split())[1]))
    assert shown == printed


def result(name, rate, recall=False):
    figures = round(100 * rate), rate, (rate - 0.1, rate + 0.1), [rate]
    return AgentResult(name, 100, *figures, {"win": rate}, recall, 0.9 - rate, (0.1, 0.2))


def made_up(*results, margin=0.05, **more):
    pairs = [(one, other) for at, one in enumerate(results) for other in results[at + 1 :]]
    leads = [(one.agent, other.agent, one.win_rate - other.win_rate) for one, other in pairs]
    differences = [Difference(*each, (each[2] - margin, each[2] + margin)) for each in leads]
    return Evaluation(load_rule_sets("outfoxed-memory"), None, 0, [*results], differences, **more)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("rate", "sentence"),
    [
        (0.6, "mine beats cautious by 10.00 points (5.00 to 15.00)."),
        (0.3, "mine trails cautious by 20.00 points (15.00 to 25.00)."),
        (0.52, "These results do not tell mine from cautious: +2.00 points (-3.00 to +7.00)."),
    ],
)
def test_the_statement_follows_the_interval(rate, sentence, order):
    assert sentence in str(made_up(*[result("mine", rate), result("cautious", 0.5)][::order]))


def test_a_script_with_perfect_recall_is_no_match_for_an_agent_without():
    scripts = result("detective", 0.9, recall=True), result("forgetful", 0.7)
    text = str(made_up(result("mine", 0.8), *scripts))
    assert "mine beats forgetful, the best script here without perfect recall, by 10.00" in text
    assert "detective (perfect recall)" in names(text)
    assert "trails detective" in str(made_up(result("mine", 0.8, recall=True), *scripts))


def test_two_agents_are_compared_with_each_other_and_scripts_are_not():
    assert "new beats old by 10.00" in str(made_up(result("old", 0.5), result("new", 0.6)))
    assert "points" not in str(made_up(result("cautious", 0.5), result("random", 0.1)))


def test_a_bound_and_a_long_name_fit_80_columns():
    bound, name = Reference("upper_bound", 0.90001, [0.9], False, True), "runs/outfoxed-memory-1"
    found = made_up(result(name, 0.8), result("detective", 0.7, recall=True), reference=bound)
    text = at_80_columns(lambda console: print_evaluation(found, console))
    assert rows(text) == rows(str(found))
    assert "regret at most" in str(found)
    assert "a bound: perfect play (perfect recall) wins at most 90.01%" in str(found)


def test_forfeits_and_failures_show_without_a_flag():
    def offline(observation, mask):
        raise TimeoutError

    with pytest.raises(TimeoutError) as raised:
        evaluate(CASE, {"wild": lambda *_: -5, "offline": offline}, games=8, illegal="forfeit")
    assert "wild: 8 of 8 games forfeited" in str(raised.value.evaluation)
    assert "the agent offline failed after 0 games" in str(raised.value.evaluation)


def test_an_agent_alone_is_shown_beside_the_scripts(fox, monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", types.SimpleNamespace(act=first_legal))
    line = "eval", RACE, "--agent=mine:act", "--games=400"
    assert names(fox(*line)[1]) == ["mine:act", "lookahead", "greedy", "random"]
    assert names(fox(*line, "--agent=Greedy")[1]) == ["mine:act", "greedy"]
    for option in ("--opponent=mine:act", "--csv=games.csv", "--out=games"):
        assert names(fox(*line, option)[1]) == ["mine:act"]
    assert len(json.loads(fox(*line, "--json")[1])["results"]) == 1


def test_a_run_closes_with_the_same_answer(fox, tmp_path):
    (tmp_path / "mine.yaml").write_text(load_rules(CASE).to_yaml())
    settings = [f"--set={key}={value}" for key, value in (TABLE | {"players": 3}).items()]
    _, out, _ = fox("train", "mine.yaml", *settings, "--out=run")
    assert out.startswith("mine.yaml with players=3: 400 games each")
    assert (tables(out), names(out)[:2]) == (1, ["run", "detective"])
    assert "stopped early" not in out
    assert tables(fox("train", "--resume=run", "--details")[1]) > 1

    stopped = train("mine.yaml", **TABLE, out="short", callback=lambda _: False)
    assert str(stopped.evaluation).startswith("mine.yaml: ")
    assert "stopped early" in str(stopped.evaluation)
    assert "stopped early" in fox("train", "--resume=short")[1]


def test_a_sweep_ends_with_the_means_over_its_seeds(tmp_path):
    runs = [train(RACE, **TABLE, seed=seed, out=tmp_path / str(seed)) for seed in (0, 1)]
    text = as_text(lambda console: print_tasks([run.folder for run in runs], console))
    assert text.startswith(f"{RACE} against greedy: 2 seeds")
    assert names(text) == ["q-learning", "lookahead"]
    for row, at in zip(rows(text), (0, 2), strict=True):
        one, other = (run.evaluation.results[at] for run in runs)
        assert row[1] == f"{(one.win_rate + other.win_rate) / 2:.2%}"
        assert float(row[3]) == pytest.approx(50 * (one.regret + other.regret), abs=0.0051)


def test_a_large_tournament_breaks_no_figure_at_80_columns():
    found = tournament(RACE, {"best": "lookahead"} | dict.fromkeys("abcde", "random"), games=400)
    text = at_80_columns(found.print)
    assert "best is the best, and rates" in text
    rates = [f"{100 * cell.win_rate:.1f}" for cell in found.standings[0].against]
    assert ["1.", "best", *rates] in [line.split() for line in text.splitlines()]
    assert "overlaps" in str(tournament(RACE, dict.fromkeys("ab", "random"), games=40))

import csv
import json
import math

import numpy as np
import pytest

from fox_envs import FoxError
from fox_train import evaluate, tournament
from fox_train.evaluation.ratings import ratings

RACE, AGENTS = "fleeting-foxes-duel", ["random", "lookahead", "greedy"]


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_each_cell_is_the_evaluation_of_that_pairing():
    standings = tournament(RACE, AGENTS, games=600, seed=3).standings
    names = [each.agent for each in standings]
    assert names == ["lookahead", "greedy", "random"]
    for column, opponent in enumerate(names):
        results = evaluate(RACE, names, opponent=opponent, games=600, seed=3, regret=False).results
        cells = [each.against[column] for each in standings]
        assert [(each.win_rate, each.ci95) for each in cells] == [
            (each.win_rate, each.ci95) for each in results
        ]


@pytest.mark.parametrize("rivals", [1, 3])
def test_ratings_recover_the_strengths_behind_the_counts(rivals):
    strengths = np.array([1, 10, 1000])
    chances = strengths[:, None] / (strengths[:, None] + rivals * strengths)
    found = ratings(1e8 * chances, 1e8 * (1 - chances), rivals)
    assert found == pytest.approx(400 * (np.array([0, 1, 3]) - 4 / 3), abs=0.01)


def test_an_agent_that_never_loses_has_a_finite_rating():
    wins = np.array([[0.0, 10], [0, 0]])
    assert np.ptp(ratings(wins, wins.T, 1)) == pytest.approx(400 * math.log10(21))


def test_rating_intervals_cover_the_long_run_rating():
    """Of 40 such intervals, fewer than 33 cover it with a chance of 0.1%."""
    agents = ["greedy", "random"]
    truth = tournament(RACE, agents, games=200_000, seed=99).standings[0].rating
    found = [tournament(RACE, agents, games=1000, seed=seed).standings[0] for seed in range(40)]
    assert sum(each.ci95[0] <= truth <= each.ci95[1] for each in found) >= 33
    spread = np.std([each.rating for each in found])
    assert np.mean([np.ptp(each.ci95) for each in found]) == pytest.approx(3.92 * spread, rel=0.4)


def test_the_command_prints_exports_and_plots(fox, tmp_path):
    _, out, _ = fox("tournament", RACE, "--games", 200, "--csv", "games.csv")
    _, printed, _ = fox("tournament", RACE, "--games", 200, "--json")
    best = json.loads(printed)["standings"][0]
    assert f"1. {best['agent']}" in out
    assert f"{100 * best['against'][1]['win_rate']:.1f} ±" in out
    rows = rows_of(tmp_path / "games.csv")
    pairing = [row for row in rows if (row["agent"], row["opponent"]) == ("lookahead", "greedy")]
    assert len(rows) == 9 * 200
    assert sum(int(row["won"]) for row in pairing) / 200 == best["against"][1]["win_rate"]

    (tmp_path / "cup.json").write_text(printed.replace("lookahead", "$\\\\frac$"))
    assert fox("plot", "cup.json", "--out", "cup.svg")[0] == 0
    assert "$\\frac$" in (tmp_path / "cup.svg").read_text()


def test_exported_games_match_the_result_and_names_stay_text(tmp_path):
    named = {"=1+1": "greedy", 'Zoë, "the" fox': "random", "2024-03-01": "random"}
    results = evaluate("fleeting-foxes", named, games=40, csv=tmp_path / "games.csv").results
    rows = rows_of(tmp_path / "games.csv")
    assert {row["agent"] for row in rows} == {"'=1+1", 'Zoë, "the" fox', "'2024-03-01"}
    assert [(row["game"], row["seat"]) for row in rows[3:6]] == [("3", "3"), ("4", "0"), ("5", "1")]
    assert sum(row["outcome"] == "win" for row in rows[:40]) == results[0].wins


def test_names_like_dates_and_numbers_stay_text_and_others_stay_bare(tmp_path):
    misread = ["dec-27", "1-mar", "Jan5", "March 2024", "(5)", "€5", "1e5", "3pm", "50%"]
    plain = ["march", "dqn-3", "run 5", "5 seeds"]
    evaluate(RACE, dict.fromkeys(misread + plain, "random"), games=2, csv=tmp_path / "games.csv")
    written = [row["agent"] for row in rows_of(tmp_path / "games.csv")[::2]]
    assert written == [f"'{name}" for name in misread] + plain


def test_an_export_replaces_no_other_kind_of_file(tmp_path):
    (rules := tmp_path / "mine.yaml").write_text("game: outfoxed")
    with pytest.raises(FoxError, match="choose a new file"):
        evaluate(rules, "random", csv=rules)
    assert rules.read_text() == "game: outfoxed"


def test_a_failed_evaluation_leaves_the_old_export(tmp_path):
    (tmp_path / "games.csv").write_text("old")
    with pytest.raises(FoxError, match="outside the action space"):
        evaluate(RACE, lambda *_: 9, csv=tmp_path / "games.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("tournament outfoxed", "co-operative"),
        (f"tournament {RACE} --agent greedy", "at least two"),
        (f"tournament {RACE} --csv nowhere/games.csv", "folder does not exist"),
        ("plot nowhere", "no run in nowhere"),
        (f"plot {__file__}", "damaged"),
        ("plot nowhere --out curves.gif", "should end in one of"),
    ],
)
def test_a_mistake_is_one_line(fox, arguments, cause):
    status, _, err = fox(*arguments.split())
    assert (status, err.count("\n")) == (2, 1)
    assert cause in err


def test_a_tournament_prints_as_the_command_does(fox):
    printed = fox("tournament", RACE, "--agent", "greedy", "--agent", "random", "--games", 200)[1]
    text = str(tournament(RACE, ["greedy", "random"], games=200))
    assert text.encode("cp1252") == printed.replace("─", "-").rstrip().encode("cp1252")

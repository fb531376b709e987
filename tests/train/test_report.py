import json
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from fox_agents import save_weights, solve
from fox_train import Tracker, evaluate, scores, train
from fox_train.evaluation.intervals import over_seeds, student
from fox_train.reports import plots
from fox_train.reports.report import Method, Seed, report
from fox_train.runs.stored import finished_runs
from support.networks import random_network
from support.runs import BRIEF
from support.small_rules import tiny_outfoxed

CASES = [tiny_outfoxed(board=board) for board in ("a...Sb", "aS...b", "a.S..b")]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    recipe = BRIEF["q-learning"] | {"evaluations": 1}
    return [
        train("outfoxed-mini", recipe, seed=seed, steps=steps, out=folder / f"{steps}-{seed}")
        for steps, seed in [(256, 0), (300, 1), (512, 0)]
    ]


def test_a_page_has_the_optimum_the_baselines_and_each_method_over_its_seeds(fox, runs):
    status, page, _ = fox("report", runs[0].folder.parent, "--games", 2000)
    rows = [line.strip("| ").split(" | ") for line in page.splitlines() if line.startswith("|")]
    assert status == 0
    assert rows[2] == ["**perfect play**", "56.38%", "exact"]
    assert {"planner", "detective", "random"} < {row[0] for row in rows}

    mean = fmean(run.evaluation.results[0].win_rate for run in runs[:2])
    learners = {row[5]: row for row in rows if row[0].startswith("q-learning, envs 16")}
    assert (learners["256"][1], learners["256"][6]) == (f"{mean:.2%}", "2")
    low, high = (100 * end for end in runs[2].evaluation.results[0].ci95)
    assert (learners["512"][2], learners["512"][6]) == (f"{low:.2f} to {high:.2f}", "1")


def test_the_regret_is_the_best_estimate_with_its_interval(fox, runs):
    page = fox("report", runs[0].folder.parent, "--games", 2000)[1]
    rows = [line.strip("| ").split(" | ") for line in page.splitlines() if line.startswith("|")]
    regrets = [100 * run.evaluation.results[0].regret for run in runs]
    assert regrets[2] != pytest.approx(56.381 - 100 * runs[2].evaluation.results[0].win_rate)
    learners = {row[5]: row[3:5] for row in rows if row[0].startswith("q-learning")}
    low, high = (100 * end for end in runs[2].evaluation.results[0].regret_ci95)
    assert learners["512"] == [f"{regrets[2]:.2f}", f"{low:.2f} to {high:.2f}"]
    assert float(learners["256"][0]) == pytest.approx(fmean(regrets[:2]), abs=0.006)

    # The planner is 0.01 points from perfect, and its plain win rate is uncertain by 2.
    (planner,) = (row for row in rows if row[0] == "planner")
    assert float(planner[3]) == pytest.approx(0.01, abs=0.03)


def test_stored_results_give_the_same_page_and_names_stay_text(fox, runs, tmp_path):
    arguments = "report", runs[0].folder.parent, "--games", 200
    stored = tmp_path / "report.json"
    stored.write_text(fox(*arguments, "--json")[1])
    assert fox("report", stored)[1] == fox(*arguments)[1]

    values = json.loads(stored.read_text())
    values["tasks"][0]["methods"][0]["name"] = "<b>a|b</b>\n# c"
    stored.write_text(json.dumps(values))
    assert r"| \<b\>a\|b\</b\>\\n\# c |" in fox("report", stored)[1]

    values["tasks"][0]["methods"][0]["seeds"] = []
    stored.write_text(json.dumps(values))
    assert fox("report", stored)[::2] == (
        2,
        f"fox: {stored} is damaged, or is not what this command reads\n",
    )


@pytest.mark.parametrize("opponent", ["rival", lambda observation, mask: mask.argmax()])
def test_a_run_whose_opponent_is_gone_is_shown_without_baselines(fox, runs, tmp_path, opponent):
    save_weights(random_network("fleeting-foxes-mini"), "rival")
    train("fleeting-foxes-mini", BRIEF["q-learning"], opponent=opponent, final_games=9, out="run")
    (tmp_path / "rival").unlink()
    status, printed, err = fox("report", "run", runs[0].folder, "--games", 200, "--json")
    race, case = json.loads(printed)["tasks"]
    assert (status, race["baselines"], len(case["baselines"])) == (0, [], 5)
    assert "There is no regret" in race["no_regret"]
    assert race["methods"][0]["seeds"][0]["games"] == 10
    assert "run is shown without baselines" in err


@pytest.mark.parametrize(("count", "quantile"), [(2, 12.706), (5, 2.776), (30, 2.045)])
def test_the_interval_over_seeds_is_students(count, quantile):
    rates = [0.49, 0.51] + [0.5] * (count - 2)
    error = (0.0002 / (count - 1) / count) ** 0.5
    assert student(rates) == pytest.approx(
        (0.5 - quantile * error, 0.5 + quantile * error), abs=2e-5
    )


def test_plots_reports_and_scores_agree_on_what_is_one_method(fox, runs):
    recipe = BRIEF["q-learning"] | {"evaluations": 2, "final_games": 300}
    train("outfoxed-mini", recipe, seed=2, steps=256, out="finer")
    paths = runs[0].folder.parent, "finer"
    (task,) = json.loads(fox("report", *paths, "--games", 10, "--json")[1])["tasks"]
    assert [len(each["seeds"]) for each in task["methods"]] == [3, 1]
    by_method = {name: len(rates) for name, rates in scores(paths).by_method.items()}
    assert by_method == {"q-learning, steps 256": 3, "q-learning, steps 512": 1}
    assert fox("plot", *paths, "--out", "both.svg")[0] == 0
    assert "steps 256 (mean of 3)" in Path("both.svg").read_text(encoding="utf-8")


def tracked(rules, seed=0, games=3000):
    with Tracker(rules, "mine", seed=seed, out=f"runs/{seed}", final_games=games) as run:
        run.record(1, "detective")
    return run.evaluation


def regrets_of(page):
    rows = [line.strip("| ").split(" | ") for line in page.splitlines() if line.startswith("|")]
    return {row[0]: row[3:5] for row in rows}


def printed(result):
    low, high = (100 * end for end in result.regret_ci95)
    return [f"{100 * result.regret:z.2f}", f"{low:z.2f} to {high:z.2f}"]


def test_a_lists_regret_is_the_evaluations_with_its_interval_over_rule_sets(fox):
    closing = tracked(CASES)
    Path("report.json").write_text(fox("report", "runs", "--games", 600, "--json")[1])
    found = regrets_of(fox("report", "report.json")[1])
    assert found["Agent"] == ["Regret", "95% interval over rule sets"]
    assert found["mine"] == printed(closing.results[0])
    for result in evaluate(CASES, ["detective", "random"], games=600).results:
        assert found[result.agent] == printed(result)
    assert fox("plot", "runs", "--out", "curves.svg")[0] == 0
    drawn = Path("curves.svg").read_text(encoding="utf-8")
    assert f"perfect play, {closing.reference.value:.1%}" in drawn


def test_a_run_that_closed_before_its_list_was_solved_has_an_interval_over_rule_sets(fox):
    closing, path = tracked(CASES), Path("runs/0/run.json")
    facts = json.loads(path.read_bytes())
    (result := facts["evaluation"]["results"][0])["adjusted"] = None
    for each in result["by_rule_set"]:
        each["regret"] = None
    path.write_text(json.dumps(facts))
    (task,) = report("runs", 30, 0).tasks
    own = zip(CASES, closing.results[0].by_rule_set, strict=True)
    regrets = [solve(rules).value - each.win_rate for rules, each in own]
    assert task.methods[0].regret(task.reference)[1] == pytest.approx(student(regrets))


def test_games_that_max_turns_cut_short_leave_no_regret_as_in_an_evaluation(fox):
    with pytest.warns(UserWarning, match="reached max_turns"):
        assert tracked(tiny_outfoxed(max_turns=2)).results[0].regret is None
    rows = fox("report", "runs", "--games", 200)[1].splitlines()
    for name in ("mine", "detective"):
        (row,) = (row for row in rows if row.startswith(f"| {name} |"))
        assert row.split(" | ")[3:5] == ["", ""]


def test_a_curves_band_is_the_interval_over_its_seeds(fox, runs, monkeypatch):
    figures = []
    monkeypatch.setattr(plots, "save_figure", lambda figure, _: figures.append(figure))
    fox("plot", runs[0].folder, runs[1].folder, "--win-rates")
    steps, rates = figures[0].axes[0].collections[0].get_paths()[0].vertices.T
    last = [run.curve.points[-1].win_rate for run in finished_runs([r.folder for r in runs[:2]])]
    method = Method("", 1, [Seed(0, 100, rate, 1) for rate in last])
    assert np.unique(rates[steps == steps.max()]) == pytest.approx(method.ci95)

    fox("plot", runs[0].folder, runs[1].folder)
    steps, regrets = figures[1].axes[0].collections[0].get_paths()[0].vertices.T
    ends = [run.curve.points[-1] for run in finished_runs([r.folder for r in runs[:2]])]
    _, high = over_seeds([at.regret for at in ends], [at.regret_ci95 for at in ends])
    assert regrets[steps == steps.max()].max() == pytest.approx(100 * high)


def test_no_two_rows_have_one_name(fox, runs):
    for steps in (256, 512):
        train("outfoxed-mini", BRIEF["q-learning"], steps=steps, callback=lambda _: False)
    page = fox("report", runs[0].folder.parent, "runs", "--games", 10)[1]
    rows = [line.split(" | ")[0] for line in page.splitlines() if line.startswith("| q-learning")]
    named = "| q-learning, envs 16, n_steps 8, max_states 5000"
    assert len(set(rows)) == 4
    assert {f"{named}, 256 steps", f"{named}, 512 steps"} < set(rows)


def test_options_that_would_do_nothing_are_refused(fox, runs):
    Path("report.json").write_text(fox("report", runs[0].folder, "--games", 20, "--json")[1])
    assert "need its runs" in fox("report", "report.json", "--games", 500)[2]
    assert "fixes its own" in fox("report", runs[0].folder, "--protocol=standard", "--seed=1")[2]

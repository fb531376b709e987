import json
from pathlib import Path
from statistics import fmean

import pytest

from fox_agents import save_weights
from fox_train import scores, train
from fox_train.evaluation.intervals import student
from support.networks import random_network
from support.runs import BRIEF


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
    assert (learners["512"][2], learners["512"][6]) == ("", "1")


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
    assert (status, race["baselines"], len(case["baselines"])) == (0, [], 4)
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

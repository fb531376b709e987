import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from fox_train import puzzles, scores
from fox_train.runs.methods import by_task_and_method
from fox_train.runs.stored import find_runs
from fox_train.sweeps.plan import plan
from support.runs import BRIEF
from support.standard import shipped

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def test_the_archive_holds_the_sweeps_and_the_page_holds_the_archive(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    others = runpy.run_path(str(BENCHMARKS / "learning.py"))["OTHER_LEARNERS"]
    runs = find_runs(BENCHMARKS / "runs.json")
    planned = {
        job.name
        for path in BENCHMARKS.glob("sweeps/*.yaml")
        for job in plan(path, others.get(path.stem, []))
    }
    assert {run.folder.name for run in runs} == planned
    tasks = json.loads((BENCHMARKS / "learning.json").read_bytes())["tasks"]
    assert {
        task["name"]: sorted(
            [seed["win_rate"] for seed in each["seeds"]] for each in task["methods"]
        )
        for task in tasks
    } == {
        task: sorted([run.win_rate for run in repeats] for repeats in methods.values())
        for task, methods in by_task_and_method(runs).items()
    }


@pytest.mark.slow
def test_a_sweep_is_trained_if_it_is_missing_or_named(fox, tmp_path):
    (tmp_path / "sweeps").mkdir()
    settings = {"rules": "outfoxed-mini", "recipe": BRIEF["q-learning"]}
    (tmp_path / "sweeps/table.yaml").write_text(json.dumps(settings))
    main = runpy.run_path(str(BENCHMARKS / "learning.py"))["main"]
    main(folder=tmp_path)
    (rate,) = scores("runs.json").by_method["q-learning"].flat
    assert fox("plot", "runs.json")[0] == 0
    assert f"| {rate:.2%} |" in fox("report", "runs.json", "--games", 100)[1]

    stale = (tmp_path / "runs.json").read_text().replace(f'"win_rate":{rate},', '"win_rate":1,')
    (tmp_path / "runs.json").write_text(stale)
    main(folder=tmp_path)
    assert scores("runs.json").by_method["q-learning"] == 1
    for name in ("table", "q-learning"):
        (tmp_path / "runs.json").write_text(stale)
        main(name, folder=tmp_path)
        assert scores("runs.json").by_method["q-learning"] == rate


def ablated():
    return json.loads((BENCHMARKS / "results.json").read_bytes())["ablations"]["rows"]


def test_four_tasks_need_their_abilities():
    report = shipped("standard")
    tasks, usual = [at.task for at in report.tasks], {each.name: each for each in report.methods}
    hurt, helped = set(), set()
    for row in ablated():
        seeds = usual[row["learner"]].scores[tasks.index(row["task"])]
        if max(row["scores"]) < min(seeds):
            hurt.add(row["task"])
        if min(row["scores"]) > max(seeds):
            helped.add(row["task"])
    assert hurt >= {"memory", "new tracks", "new boards", "self-play"}
    assert helped == {"exploration"}


@pytest.mark.slow
def test_an_ablation_is_measured_again(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    script = runpy.run_path(str(BENCHMARKS / "ablations.py"))
    assert [each[:2] for each in script["ABLATIONS"]] == [
        (row["task"], row["change"]) for row in ablated()
    ]
    at = next(at for at, each in enumerate(script["ABLATIONS"]) if each.forgets)
    again = script["score"](script["ABLATIONS"][at], seed=0)
    # Another processor rounds otherwise, and so trains as if from another seed.
    assert again == pytest.approx(np.mean(ablated()[at]["scores"]), abs=0.1)


def test_the_small_models_scores_follow_from_its_moves():
    stored = json.loads((BENCHMARKS / "results.json").read_bytes())
    for row in (
        stored["served_model"]["puzzles"][0],
        stored["grpo"]["before"],
        stored["grpo"]["after"],
    ):
        gained = possible = 0
        for puzzle, move in zip(
            puzzles("standard", row["puzzles"]), row["moves"].split("|"), strict=True
        ):
            values = {each["name"]: each["value"] for each in puzzle["moves"]}
            mean = sum(values.values()) / len(values)
            gained, possible = (
                gained + values.get(move, mean) - mean,
                possible + max(values.values()) - mean,
            )
        assert row["score"] == pytest.approx(gained / possible, abs=1e-4)

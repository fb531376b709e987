"""The standard benchmark."""

import dataclasses
import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from fox_agents import exact_value, solve
from fox_envs import FoxError
from fox_train import Tracker, evaluate
from fox_train.json_files import read_json
from fox_train.reports import standard
from fox_train.reports.standard import StandardReport, interquartile_mean, iqm_interval
from fox_train.runs import protocol
from fox_train.runs.protocol import PROTOCOLS, TASKS, Protocol, StandardTask
from fox_train.runs.stored import finished_runs
from fox_train.sweeps.plan import plan

SMALL_TASKS = (
    StandardTask("race", "fleeting-foxes-mini"),
    StandardTask("case", "outfoxed-mini", detail=1),
)


@pytest.fixture
def small(monkeypatch, empty_cache):
    """A protocol of two mini games."""
    for module in (standard, sys.modules[plan.__module__]):
        monkeypatch.setattr(module, "TASKS", SMALL_TASKS)
    monkeypatch.setattr(standard, "RANDOM_GAMES", 100_000)
    monkeypatch.setitem(protocol.PROTOCOLS, "small", Protocol("small-v1", 300_000, 2, 2000))


def test_the_protocols_never_change():
    assert {name: dataclasses.astuple(PROTOCOLS[name]) for name in PROTOCOLS if "v1" in name} == {
        "standard-v1": ("standard-v1", 2_000_000, 5, 20_000),
        "standard-short-v1": ("standard-short-v1", 500_000, 3, 5000),
    }
    for name in ("standard-v1", "standard-short-v1"):
        shipped = read_json(standard.shipped_file(PROTOCOLS[name]), StandardReport, 1)
        assert [(at.task, at.rules_hash) for at in shipped.tasks] == [
            (task.name, task.rule_sets.hash) for task in TASKS
        ]
        assert {method.name for method in shipped.methods} == {"strong-ppo", "maskable-ppo"}
        assert not any(None in rates for method in shipped.methods for rates in method.win_rates)


@pytest.mark.parametrize("name", ["standard", "standard-short"])
def test_the_shipped_scores_follow_from_the_shipped_win_rates(name):
    script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "standard.py"))
    shipped = read_json(standard.shipped_file(PROTOCOLS[name]), StandardReport, 1)
    for kept, again in zip(
        shipped.methods, script["rescored"](PROTOCOLS[name]).methods, strict=True
    ):
        np.testing.assert_allclose(kept.scores, again.scores)
        # Another NumPy may draw other resamples.
        assert (kept.iqm, *kept.ci95) == pytest.approx((again.iqm, *again.ci95), abs=0.003)
        assert np.ptp(kept.ci95) == pytest.approx(np.ptp(again.ci95), rel=0.05)


def test_every_learner_gets_every_task_and_seed():
    jobs = plan("Standard-Short", ["strong-ppo", "maskable-ppo"])
    assert len({job.name for job in jobs}) == 2 * 6 * 3
    assert {job.recipe.steps for job in jobs} == {500_000}
    remembering = {job.rule_sets.hash for job in jobs if getattr(job.recipe, "memory", False)}
    assert remembering == {task.rule_sets.hash for task in TASKS if task.name == "memory"}


def test_tasks_that_a_learner_refuses_are_named():
    with pytest.warns(UserWarning, match="quick scores 0 on") as caught:
        assert len(plan("standard", ["quick"])) == 3 * 5
    assert [str(each.message).split(" on ")[1].split(":")[0] for each in caught] == [
        "new tracks",
        "memory",
        "new boards",
    ]


@pytest.mark.parametrize("count", [6, 18, 30])
def test_the_interquartile_mean_is_the_usual_one(count):
    scores = np.random.default_rng(count).random(count)
    assert interquartile_mean(scores) == pytest.approx(stats.trim_mean(scores, 0.25))


def test_the_interval_draws_seeds_and_keeps_the_tasks():
    steady = np.repeat(np.linspace(0, 1, 6)[:, None], 5, axis=1)
    assert iqm_interval(steady) == pytest.approx((0.5, 0.5))
    rng = np.random.default_rng(0)
    low, high = iqm_interval(rng.normal(0, 1, (4, 100)))
    # The standard error of a normal's interquartile mean is 1.09 of the mean's.
    assert high - low == pytest.approx(2 * 1.96 * 1.09 / 20, rel=0.2)


def track(folder, agent, name, tasks=SMALL_TASKS, steps=1000, final_games=20_000):
    for task in tasks:
        for seed in range(2):
            out = folder / f"{name}-{task.name}-{seed}"
            games = {"curve_games": 10, "final_games": final_games}
            with Tracker(task.source, name, seed=seed, out=out, **games) as run:
                run.record(steps, agent)


@pytest.mark.slow
def test_random_play_scores_0_and_perfect_play_1_or_less_against_a_bound(small, fox, tmp_path):
    track(tmp_path, "optimal", "best")
    track(tmp_path, "random", "worst")
    track(tmp_path, "greedy", "racer", SMALL_TASKS[:1])
    track(tmp_path, "greedy", "overrun", SMALL_TASKS[:1], steps=400_000)
    _, out, said = fox("report", tmp_path, "--protocol", "small", "--json")
    assert "overrun-race-0 and 1 more: it took over 300,000 steps" in said
    found = json.loads(out)
    scores = {method["name"]: np.array(method["scores"]) for method in found["methods"]}
    assert [task["exact"] for task in found["tasks"]] == [True, False]

    race, case = (task.source for task in SMALL_TASKS)
    floor = [exact_value(rules, "random").value for rules in (race, case)]
    share = (solve(case).value - floor[1]) / (solve(case, detail=1).value - floor[1])
    greedy = (exact_value(race, "greedy").value - floor[0]) / (solve(race).value - floor[0])
    expected = {"best": [1, share], "racer": [greedy, 0], "worst": [0, 0]}
    assert list(scores) == list(expected)
    for name, means in expected.items():
        # Four standard errors.
        assert scores[name].mean(axis=1) == pytest.approx(means, abs=0.03)

    page = fox("report", tmp_path, "--protocol", "small")[1]
    assert "0.000+!" in page
    assert "| case | 24." in page
    assert "| at most " in page


def test_runs_that_do_not_keep_to_it_are_explained(small, fox, tmp_path):
    track(tmp_path, "greedy", "overrun", SMALL_TASKS[:1], steps=400_000)
    assert "no run keeps to small-v1" in fox("report", tmp_path, "--protocol", "small")[2]
    assert "did you mean 'standard'" in fox("report", tmp_path, "--protocol", "standart")[2]
    with pytest.raises(FoxError, match="unknown algorithm"):
        plan("standard", ["ppo3"])


def test_a_run_that_was_scored_on_too_few_games_does_not_count(small, tmp_path):
    for games in (1, 1998, 2000):
        track(tmp_path, "greedy", f"on-{games}", SMALL_TASKS[:1], final_games=games)
    with pytest.warns(UserWarning, match="and 3 more: it was scored on under 2,000 games"):
        kept = standard.keeping_to(PROTOCOLS["small"], finished_runs(tmp_path))
    assert [run.results[0].games for run in kept] == [2000, 2000]


@pytest.mark.slow
def test_the_sweep_writes_its_report_beside_the_shipped_one(small, fox, tmp_path, monkeypatch):
    monkeypatch.setattr(standard, "CONFIGS", tmp_path)
    status, out, _ = fox("sweep", "small", "--algorithm", "q-learning")
    folder = tmp_path / "runs" / "small"
    report = read_json(folder / "standard.json", StandardReport, 1)
    (method,) = report.methods
    assert status == 0
    assert f"{method.iqm:.3f}" in out
    assert method.iqm > 0.1
    assert (folder / "standard.png").stat().st_size > 5000
    (run,) = folder.glob("outfoxed-mini-*-1")
    played = evaluate("outfoxed-mini", run, games=40_000).results[0].win_rate
    assert method.win_rates[1][1] == pytest.approx(played, abs=0.04)

    (tmp_path / "standard").mkdir()
    (folder / "standard.json").rename(tmp_path / "standard" / "small-v1.json")
    assert "q-learning (ours)" in fox("sweep", "small", "--algorithm", "q-learning")[1]
    assert "q-learning (ours)" in (folder / "standard.md").read_text()

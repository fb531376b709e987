import copy
import dataclasses
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from fox_agents import save_weights
from fox_envs import FoxError, load_rules
from fox_train import scores, sweep, train
from fox_train.reports import plots
from fox_train.runs.methods import by_task_and_method
from fox_train.runs.stored import StoredRun
from fox_train.sweeps import local, on_ray
from fox_train.sweeps.plan import plan
from support.networks import random_network
from support.runs import BRIEF

RACE, CASE = "fleeting-foxes-mini", "outfoxed-mini"
TABLE = BRIEF["q-learning"] | {"evaluations": 2}
SIZES = {
    "recipe": {key: value for key, value in TABLE.items() if key != "max_states"},
    "grid": {"max_states": [20, 5000]},
}


def test_a_plan_is_seeds_by_rules_by_settings(tmp_path):
    (tmp_path / "mine.yaml").write_text(load_rules(RACE, players=3).to_yaml())
    (tmp_path / "sweep.yaml").write_text(
        f"rules: [{CASE}, mine.yaml]\nseeds: [4, 7]\nrecipe: {{steps: 1e5}}\n"
        "grid:\n  algorithm: [dqn, maskable-ppo]\n  learning_rate: [1e-3, 0.001, 3e-3]\n"
    )
    jobs = plan(tmp_path / "sweep.yaml")
    assert len({job.name for job in jobs}) == len(jobs) == 2 * 2 * 2 * 2
    assert {job.rule_sets.first.players for job in jobs} == {2, 3}
    assert {(job.recipe.seed, job.recipe.steps) for job in jobs} == {(4, 100_000), (7, 100_000)}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"grid": {"learning_rat": [1]}}, "did you mean 'learning_rate'"),
        ({"grid": {"gamma": [1, 2]}}, "gamma"),
        ({"grid": {"gamma": []}}, "at least 1"),
        ({"grid": {"seed": [1]}}, "under 'seeds'"),
        ({"recipe": {"opponent": "os:getcwd"}}, "may not name code"),
        ({"seeds": 10_000, "grid": {"gamma": [1, 0.9]}}, "the limit is 10,000"),
        ({"recipe": {"opponent": "gredy"}}, "did you mean 'greedy'"),
        ({"rules": "outfoxed-memory", "recipe": {"algorithm": "quick"}}, "from.memory"),
        ({"rules": CASE, "recipe": {"opponent": "random"}}, "takes no opponent"),
        ({"recipe": {"steps": 1}, "grid": {"steps": [2]}}, "under 'recipe' too"),
        ({"seeds": [1, 1]}, "given twice"),
        ({"seeds": "many"}, "whole number"),
        ({"rules": "chess"}, "no preset or file"),
    ],
)
def test_a_bad_sweep_starts_nothing(tmp_path, changes, cause):
    with pytest.raises(FoxError, match=cause):
        sweep({"rules": RACE} | changes, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_failure_loses_no_other_run_and_finished_runs_are_not_repeated(fox, tmp_path):
    settings = {"rules": RACE} | SIZES
    (tmp_path / "small.yaml").write_text(json.dumps(settings))
    status, out, err = fox("sweep", "small.yaml")
    assert status == 1
    assert "1 finished runs" in out
    assert "failed: these rules have over 20 states" in err

    (finished,) = (tmp_path / "runs" / "small").glob("*/curve.png")
    written = finished.stat().st_mtime_ns
    (tmp_path / "small.yaml").write_text(json.dumps({"rules": RACE, "recipe": TABLE}))
    assert fox("sweep", "small.yaml")[0] == 0
    assert finished.stat().st_mtime_ns == written


def test_a_damaged_run_is_listed_and_a_corrected_device_is_used(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "finish_all", lambda folders, _: ((each, None) for each in folders))
    first, second = sweep(
        {"rules": RACE, "seeds": 2, "recipe": {"device": "cuda"}}, tmp_path
    ).finished
    (first / "run.json").write_text("")
    found = sweep({"rules": RACE, "seeds": 2}, tmp_path)
    assert (found.finished, list(found.failed)) == ([second], [first])
    assert "device: cpu" in (second / "recipe.yaml").read_text()


def test_an_opponents_path_starts_from_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_weights(random_network(RACE), "rival")
    found = sweep({"rules": RACE, "recipe": TABLE | {"opponent": "rival"}}, "out")
    assert (len(found.finished), found.failed) == (1, {})


def test_a_sweep_that_is_ended_takes_its_workers_with_it(tmp_path):
    endless = {"rules": RACE, "seeds": 2, "recipe": TABLE | {"steps": 10**12}}
    (tmp_path / "long.yaml").write_text(json.dumps(endless))
    command = [sys.executable, "-m", "fox_train", "sweep", "long.yaml", "--workers=1"]
    with subprocess.Popen(command, cwd=tmp_path) as parent:
        while parent.poll() is None and not list(tmp_path.rglob("curve.json")):
            time.sleep(0.1)
        (worker,) = psutil.Process(parent.pid).children()
        parent.terminate()
    # A container may have no process that collects an orphan's exit status.
    psutil.wait_procs([worker], timeout=3)
    if survives := worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
        worker.kill()
    assert (parent.returncode, survives) == (-signal.SIGTERM, False)


def test_a_long_legend_leaves_the_curves_their_room(tmp_path, monkeypatch):
    run = StoredRun.load(train(RACE, TABLE, out=tmp_path).folder)
    recipes = (run.recipe.model_copy(update={"envs": n, "max_states": n}) for n in range(1, 25))
    grid = [dataclasses.replace(run, recipe=recipe) for recipe in recipes]
    figures = []
    monkeypatch.setattr(plots, "save_figure", lambda figure, _: figures.append(figure))
    for runs in [run], grid:
        plots.draw_curves(runs, tmp_path / "plot.png")
        figures[-1].draw_without_rendering()
    alone, crowded = (figure.axes[0] for figure in figures)
    assert crowded.bbox.height == pytest.approx(alone.bbox.height, rel=0.1)
    assert crowded.get_legend().get_window_extent().y1 < crowded.xaxis.label.get_window_extent().y0


def test_scores_replace_only_scores(fox, tmp_path):
    train(RACE, TABLE, out="run")
    before = (tmp_path / "run" / "run.json").read_bytes()
    targets = "scores.json", "scores.json", "run/run.json"
    assert [fox("plot", "run", "--scores", each)[0] for each in targets] == [0, 0, 2]
    assert (tmp_path / "run" / "run.json").read_bytes() == before


def test_a_method_has_one_name_on_every_task():
    jobs = plan({"rules": [RACE, CASE], "seeds": 2, "grid": {"gae_lambda": [0.6, 0.7]}})
    runs = [StoredRun(Path(job.name), job.rule_sets, job.recipe, None) for job in jobs]
    with pytest.warns(UserWarning, match="left out"):
        groups = by_task_and_method([*runs, copy.copy(runs[0])])
    for methods in groups.values():
        counts = {method: len(repeats) for method, repeats in methods.items()}
        assert counts == {"maskable-ppo, gae_lambda 0.6": 2, "maskable-ppo, gae_lambda 0.7": 2}


@pytest.mark.slow
def test_on_ray_a_killed_worker_loses_nothing(tmp_path):
    killed, over = [], threading.Event()

    def kill_a_worker():
        while not killed and not over.wait(0.02):
            for process in psutil.Process().children(recursive=True):
                try:
                    is_training = "ray::_finish" in " ".join(process.cmdline())
                except psutil.Error:
                    continue
                if is_training:
                    os.kill(process.pid, signal.SIGKILL)
                    killed.append(process.pid)
                    break

    settings = {"rules": RACE, "seeds": 2} | SIZES
    killer = threading.Thread(target=kill_a_worker)
    with on_ray.cluster(None, workers=1) as ray:
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        killer.start()
        try:
            found = sweep(settings, tmp_path / "ray", ray=True)
        finally:
            over.set()
            killer.join()
    assert killed
    assert ["over 20 states" in reason for reason in found.failed.values()] == [True, True]
    here = train(RACE, TABLE, seed=1, out=tmp_path / "here").folder
    weights = [(folder / "agent.safetensors").read_bytes() for folder in (*found.finished, here)]
    assert weights[0] != weights[1] == weights[2]
    # A second cluster in the same process.
    assert sweep({"rules": RACE, "recipe": TABLE}, tmp_path / "again", ray=True).finished


def test_runs_are_plotted_over_seeds_and_scored_for_rliable(fox, tmp_path):
    rates = [
        [
            train(rules, TABLE, seed=seed, out=tmp_path / "runs" / f"{rules}-{seed}")
            .evaluation.results[0]
            .win_rate
            for rules in (RACE, CASE)
        ]
        for seed in range(2)
    ]
    assert fox("plot", "runs", "--out", "curves.svg", "--scores", "scores.json")[0] == 0
    stored = json.loads((tmp_path / "scores.json").read_text())
    assert stored["tasks"] == [f"{RACE} against greedy", CASE]
    assert list(stored["scores"].values()) == [rates]
    picture = (tmp_path / "curves.svg").read_text()
    for text in ("(mean of 2)", "perfect play, 54.4%", "perfect play, 56.4%", "detective"):
        assert text in picture

    train(RACE, TABLE, seed=2, out=tmp_path / "runs" / "extra")
    with pytest.raises(FoxError, match="equally many runs"):
        scores(tmp_path / "runs")
    assert "should end in" in fox("plot", "runs", "--out", "curves.doc")[2]

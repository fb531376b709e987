"""Callbacks, warm starts, longer runs and rules in a grid."""

import json

import numpy as np
import optuna
import pytest

from fox_agents import load_weights
from fox_envs import FoxError
from fox_train import resume, scores, train
from fox_train.runs.checkpoint import Checkpoint
from fox_train.runs.methods import by_task_and_method
from fox_train.runs.stored import find_runs
from fox_train.sweeps.plan import plan
from support.networks import random_network
from support.runs import BRIEF

RACE = "fleeting-foxes-mini"
TABLE = BRIEF["q-learning"] | {"evaluations": 4}


def curve(folder):
    return json.loads((folder / "curve.json").read_text())["points"]


def test_a_callback_gets_each_point(tmp_path):
    told = []
    train(RACE, TABLE, callback=told.append, out=tmp_path)
    assert [(point.steps, point.win_rate) for point in told] == [
        (point["steps"], point["win_rate"]) for point in curve(tmp_path)
    ]
    assert (told[-1].folder, told[-1].logs["train/states"] > 0) == (tmp_path, True)
    np.testing.assert_equal(told[-1].agent.tensors(), load_weights(tmp_path).tensors())


def test_a_run_that_its_callback_ends_is_finished_and_a_method_of_its_own(tmp_path):
    train(RACE, TABLE, out=tmp_path / "whole")
    run = train(RACE, TABLE, callback=lambda at: np.less(at.steps, 512), out=tmp_path / "short")
    assert [point["steps"] for point in curve(run.folder)] == [0, 256, 512]
    train(RACE, TABLE, callback=lambda at: False, seed=1, out=tmp_path / "shorter")
    methods = ["q-learning", "q-learning, stopped at 0", "q-learning, stopped at 512"]
    assert list(scores(tmp_path).by_method) == methods


def test_warm_starts_from_other_weights_of_one_name_are_other_methods(tmp_path):
    for seed, weights in enumerate([0, 0, 1]):
        start = train(RACE, TABLE, seed=weights, out=tmp_path / f"start-{seed}").agent
        start.name = "start"
        train(RACE, TABLE, warm_start=start, seed=seed, out=tmp_path / f"warm/{seed}")
        resume(tmp_path / f"warm/{seed}", steps=2048, out=tmp_path / f"longer/{seed}")
    for folder in ("warm", "longer"):
        methods = by_task_and_method(find_runs(tmp_path / folder)).popitem()[1]
        assert sorted(map(len, methods.values())) == [1, 2]


def test_a_list_of_callbacks_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(FoxError, match="one function"):
        train(RACE, TABLE, callback=[print], out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_an_optuna_study_prunes_a_trial(tmp_path):
    def objective(trial):
        def report(point):
            trial.report(point.win_rate, point.steps)
            if trial.should_prune():
                raise optuna.TrialPruned

        rate = trial.suggest_float("rate", 1e-9, 1e-2, log=True)
        settings = {"learning_rate": rate, "code_learning_rate": rate}
        settings |= {"algorithm": "quick", "depth": 0, "steps": 40_000, "envs": 256, "n_steps": 8}
        settings |= {"evaluations": 4, "curve_games": 2000, "final_games": 100}
        run = train(RACE, settings, callback=report, out=tmp_path / str(trial.number))
        return run.evaluation.results[0].win_rate

    pruner = optuna.pruners.MedianPruner(n_startup_trials=1, n_warmup_steps=15_000)
    study = optuna.create_study(direction="maximize", pruner=pruner)
    for rate in (1e-2, 1e-9):
        study.enqueue_trial({"rate": rate})
    study.optimize(objective, n_trials=2)
    assert [trial.state.name for trial in study.trials] == ["COMPLETE", "PRUNED"]
    assert len(curve(tmp_path / "1")) < len(curve(tmp_path / "0"))
    assert len(curve(resume(tmp_path / "1").folder)) == 5


@pytest.mark.parametrize("algorithm", BRIEF)
def test_a_warm_start_begins_as_that_agent_and_learns_on(tmp_path, algorithm):
    settings = BRIEF[algorithm] | {"evaluations": 1}
    first = train(RACE, settings, out=tmp_path / "first").agent
    second = train(RACE, settings, seed=1, warm_start=tmp_path / "first", out=tmp_path / "second")
    began = load_weights(tmp_path / "second/past/step-0.safetensors").tensors()
    if algorithm == "q-learning":
        # It has met its opening positions since.
        began = {key: at[np.isin(began["keys"], first.keys)] for key, at in began.items()}
    np.testing.assert_equal(began, first.tensors())
    assert second.agent.identity != first.identity
    assert len(scores(tmp_path).by_method) == 2


@pytest.mark.parametrize(
    ("algorithm", "start", "advice"),
    [
        ("maskable-ppo", {}, "set activation: tanh"),
        ("maskable-ppo", {"activation": "tanh"}, r"set net_arch: \[8\]"),
        ("maskable-ppo", {"warm_start": "greedy"}, "starts from a Network"),
        ("strong-ppo", {}, "an agent of its own"),
        ("dqn", {"activation": "tanh"}, "starts from their values"),
        ("q-learning", {}, "starts from a QTable"),
        ("quick", {}, "one of its own agents"),
        ("quick", {"warm_start": "champion"}, r"set net_arch: \[128, 32\]"),
        ("quick", {"warm_start": "champion", "net_arch": [128, 32]}, "set code_size: 32"),
    ],
)
def test_a_start_that_does_not_fit_leaves_no_folder(tmp_path, algorithm, start, advice):
    start = {"warm_start": random_network(RACE)} | start
    with pytest.raises(FoxError, match=advice):
        train(RACE, BRIEF[algorithm], out=tmp_path / "run", **start)
    assert not (tmp_path / "run").exists()


def test_a_finished_run_is_extended_into_a_new_folder(fox, tmp_path):
    first = train(RACE, BRIEF["maskable-ppo"], evaluations=2, out=tmp_path / "first").folder
    before = {path: path.read_bytes() for path in first.rglob("[!.]*") if path.is_file()}
    assert "at least 1,152" in fox("train", "--resume", first, "--steps", 1024)[2]
    assert "give the steps" in fox("train", "--resume", first, "--out", "longer")[2]
    assert fox("train", "--resume", first, "--steps", 4096, "--out", "longer")[0] == 0

    longer = tmp_path / "longer"
    assert {path: path.read_bytes() for path in before} == before
    assert curve(longer)[:3] == curve(first)
    assert [point["steps"] for point in curve(longer)] == [0, 512, 1024, 2048, 4096]
    assert len(list(longer.glob("past/*"))) == 5
    # 32 rollouts, of two epochs, of two batches.
    assert Checkpoint.load(longer / "checkpoint.safetensors").learner["adam.0.step"] == 128
    assert "maskable-ppo, steps 4096, extended from 1024" in scores(tmp_path).by_method
    assert resume(longer).folder == longer


def test_rule_keys_vary_in_a_grid_and_keep_their_presets_recipe(fox):
    grid = {"Players": [2, 3], "gamma": [1, 0.9]}
    jobs = plan({"rules": "outfoxed-mini", "grid": grid})
    assert [(job.rule_sets.first.players, job.recipe.gamma) for job in jobs] == [
        (2, 1),
        (2, 0.9),
        (3, 1),
        (3, 0.9),
    ]
    assert {job.recipe.steps for job in jobs} == {1_000_000}
    assert jobs[0].name == plan({"rules": "outfoxed-mini"})[0].name

    train({"game": "fleeting-foxes", "players": 3}, BRIEF["dqn"], steps=1, out="run")
    assert "against greedy (players: 3)" in fox("report", "run", "--games", 10)[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("players:\n  - 2\n  - 9", "line 5: players: should be less than or equal to 4"),
        ("fox_steps: [3]", "line 3: 'fox_steps' is not a rule of fleeting-foxes"),
        ("playres: [3]", "line 3: unknown key 'playres'; did you mean 'players'"),
    ],
)
def test_a_bad_rule_in_a_grid_is_found_in_the_file(tmp_path, line, cause):
    (tmp_path / "sweep.yaml").write_text(f"rules: {RACE}\ngrid:\n  {line}")
    with pytest.raises(FoxError, match=cause):
        plan(tmp_path / "sweep.yaml")

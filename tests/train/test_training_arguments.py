"""Bad arguments of training and of trained agents are named, before any long work."""

import numpy as np
import pytest
import torch

from fox_agents import Network, load_weights, save_weights
from fox_envs import FoxError
from fox_train import FoxVecEnv, Learner, Tracker, evaluate, resume, sweep, to_onnx, train
from fox_train.evaluation.entrants import task_of
from support.networks import random_network

RACE = "fleeting-foxes-mini"
SWEEP = {"rules": RACE, "recipe": {"algorithm": "q-learning", "steps": 1, "final_games": 2}}


class Untouched(torch.nn.Module):
    def forward(self, observations):
        raise AssertionError


class Numbered(Learner):
    setup = learn = restore = lambda *_: None

    def agent(self):
        return "random"

    def state(self):
        return {0: np.zeros(1)}


@pytest.fixture(autouse=True)
def in_a_used_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").touch()


@pytest.mark.parametrize(
    "start",
    [
        lambda **given: Tracker(RACE, "mine", **given),
        lambda **given: train(RACE, algorithm="q-learning", **given),
    ],
    ids=["Tracker", "train"],
)
@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"progress": "no"}, "progress should be True or False"),
        ({"observe_rules": "false"}, "observe_rules should be True or False"),
        ({"out": 3}, "out should be a path"),
        ({"out": "."}, "already in use"),
        ({"seed": -1}, "seed"),
        ({"final_games": 10**13}, "final_games"),
    ],
)
def test_a_run_is_checked_before_its_opponent_is_loaded(start, given, words):
    with pytest.raises(FoxError, match=words):
        start(opponent="one that is never looked for", **given)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: resume(None), "folder should be a path"),
        (lambda: resume(".", steps="many"), "steps should be a whole number"),
        (lambda: sweep(SWEEP, None), "out should be a path"),
        (lambda: sweep(7, "out"), "should be a path"),
        (lambda: sweep(SWEEP, "out", ray=2), "ray should be True or False"),
        (lambda: sweep(SWEEP, "out", algorithms=7), "unknown algorithm"),
        (lambda: to_onnx(Untouched(), RACE, "nowhere/net.onnx"), "its folder does not exist"),
        (lambda: to_onnx(Untouched(), RACE, masked="no"), "masked should be True or False"),
        (lambda: random_network(RACE, deterministic="false"), "deterministic should be"),
        (lambda: random_network(RACE, memory="no"), "memory should be"),
        (lambda: random_network(RACE, name=3), "name should be text"),
        (lambda: Network(RACE, [], [], ["relu"]), "activation should be"),
        (lambda: save_weights(random_network(RACE), None), "path should be a path"),
        (lambda: load_weights(None), "path should be a path"),
        (lambda: train(RACE, algorithm=Numbered, curve_games=2), "text for names"),
    ],
)
def test_a_bad_argument_is_named(call, words):
    with pytest.raises(FoxError, match=words):
        call()


def test_a_tracker_writes_one_run_at_a_time():
    with Tracker(RACE, "mine", curve_games=2, final_games=2) as run:
        with pytest.raises(FoxError, match="already writing"):
            run.__enter__()
        run.record(0, "random")


def test_a_task_takes_no_keys_of_rules():
    task = task_of("fleeting-foxes-mini")
    assert FoxVecEnv(task, 2).rules == task.rules
    with pytest.raises(FoxError, match="a Task has its rules"):
        FoxVecEnv(task, 2, observe_rules=True)
    with pytest.raises(FoxError, match="a Task has its rules"):
        evaluate(task, "random", games=2, observe_rules=True)

import json
import signal
from pathlib import Path

import numpy as np
import pytest

from fox_agents import save_weights
from fox_envs import FoxError, load_rules
from fox_train import load_recipe, resume, train
from fox_train.evaluation.entrants import task_of
from fox_train.runs.checkpoint import Checkpoint
from fox_train.training.trainer import Trainer
from support.networks import random_network
from support.runs import BRIEF

RACE = "fleeting-foxes-mini"
PPO = BRIEF["maskable-ppo"] | {"evaluations": 2}


class Killed(BaseException):
    """Nothing catches it, as with a real kill."""


@pytest.fixture(autouse=True)
def as_in_a_terminal():
    """A shell starts its background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def before_rollout(monkeypatch):
    """Makes something happen, once, when this many rollouts are done."""

    def arrange(done, happen):
        learn, pending = Trainer._learn, [happen]

        def interfered(trainer):
            if trainer.done == done and pending:
                pending.pop()()
            return learn(trainer)

        monkeypatch.setattr(Trainer, "_learn", interfered)

    return arrange


@pytest.fixture
def stopped(tmp_path, monkeypatch, before_rollout):
    """Makes a run that was killed half way."""
    monkeypatch.chdir(tmp_path)

    def make(**settings):
        before_rollout(5, kill)
        with pytest.raises(Killed):
            train(RACE, PPO, out="run", **settings)
        return tmp_path / "run"

    return make


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def kill():
    raise Killed


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def curve_steps(folder):
    return [point["steps"] for point in json.loads((folder / "curve.json").read_text())["points"]]


@pytest.mark.parametrize("algorithm", BRIEF)
def test_ctrl_c_saves_all_that_was_learnt_and_the_pool(tmp_path, algorithm, before_rollout):
    recipe = load_recipe(RACE, BRIEF[algorithm], evaluations=2, self_play=True, opponent="greedy")
    before_rollout(4, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        train(RACE, recipe, out=tmp_path)
    saved = Checkpoint.load(tmp_path / "checkpoint.safetensors")
    assert (saved.rollouts, len(saved.pool), len(saved.curve.points)) == (5, 6, 2)

    restored = Trainer(task_of(RACE), recipe, saved)
    state = restored.learner.state()
    assert state.keys() == saved.learner.keys()
    assert all(np.array_equal(state[name], saved.learner[name]) for name in state)
    assert algorithm == "q-learning" or state.get("adam.0.step", state.get("updates")) > 0

    resume(tmp_path)
    finished = Checkpoint.load(tmp_path / "checkpoint.safetensors")
    assert curve_steps(tmp_path) == [0, 512, 1024]
    assert finished.curve.points[:2] == saved.curve.points
    oldest, was_second = finished.pool[0].tensors(), saved.pool[1].tensors()
    assert all(np.array_equal(oldest[name], was_second[name]) for name in oldest)


def test_after_a_kill_the_schedule_and_the_optimiser_go_on(tmp_path, before_rollout, monkeypatch):
    rates, learn = [], Trainer._learn

    def recorded(trainer):
        logs = learn(trainer)
        rates.append(trainer.learner.model.policy.optimizer.param_groups[0]["lr"])
        return logs

    monkeypatch.setattr(Trainer, "_learn", recorded)
    before_rollout(6, kill)
    with pytest.raises(Killed):
        train(RACE, PPO, learning_rate=0.008, out=tmp_path)
    resume(tmp_path)
    assert rates == pytest.approx(np.array([8, 7, 6, 5, 4, 3, 4, 3, 2, 1]) / 1000)
    # Eight rollouts, of two epochs, of two batches.
    assert Checkpoint.load(tmp_path / "checkpoint.safetensors").learner["adam.0.step"] == 32


def test_a_full_disk_is_one_line_and_loses_no_checkpoint(fox, tmp_path, before_rollout):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "brief.yaml").write_text(json.dumps(PPO))
    with pytest.MonkeyPatch.context() as disk:
        before_rollout(5, lambda: disk.setattr("os.fsync", full))
        status, _, err = fox("train", RACE, "--config", "brief.yaml", "--out", "run")
    assert status == 2
    assert "on device: 'run/past/step-1024.safetensors'" in err
    assert err.endswith("; to go on from the last checkpoint: fox train --resume run\n")
    assert Checkpoint.load(tmp_path / "run" / "checkpoint.safetensors").rollouts == 4
    assert fox("train", "--resume", "run")[0] == 0
    assert curve_steps(tmp_path / "run") == [0, 512, 1024]


def test_the_command_says_how_to_go_on_after_ctrl_c(fox, tmp_path, before_rollout):
    (tmp_path / "brief.yaml").write_text(json.dumps(PPO))
    before_rollout(1, press_ctrl_c)
    status, _, err = fox("train", RACE, "--config", "brief.yaml", "--out", "run")
    assert status == 130
    assert "fox train --resume run" in err


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("checkpoint.safetensors", lambda old: old[:-9], "damaged"),
        ("checkpoint.safetensors", lambda old: old.replace(b"_net", b"_nut"), "damaged"),
        ("recipe.yaml", lambda old: old.replace(b"seed: 0", b"seed: 1"), "another recipe"),
        ("recipe.yaml", lambda old: old.replace(b"greedy", b"os:getcwd"), "may not name code"),
    ],
)
def test_a_folder_that_does_not_fit_is_refused_and_left_alone(stopped, name, change, cause):
    folder = stopped()
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    before = contents(folder)
    with pytest.raises(FoxError, match=cause):
        resume(folder)
    assert contents(folder) == before


@pytest.mark.parametrize(("bias", "cause"), [(None, "missing"), (np.zeros(9, "f4"), "not fit")])
def test_a_whole_checkpoint_of_another_network_is_refused(stopped, bias, cause):
    saved = Checkpoint.load(path := stopped() / "checkpoint.safetensors")
    del saved.learner["weights.action_net.bias"]
    saved.learner |= {} if bias is None else {"weights.action_net.bias": bias}
    saved.save(path)
    with pytest.raises(FoxError, match=cause):
        resume(path.parent)


def test_a_run_that_lost_its_checkpoint_is_not_started_again(stopped):
    folder = stopped()
    (folder / "checkpoint.safetensors").unlink()
    with pytest.raises(FoxError, match="is missing"):
        resume(folder)
    assert curve_steps(folder) == [0, 512]


def test_a_finished_run_is_left_as_it_is(tmp_path):
    first = train(RACE, PPO, steps=1, out=tmp_path)
    (tmp_path / "checkpoint.safetensors").unlink()
    before = contents(tmp_path)
    assert resume(tmp_path).evaluation == first.evaluation
    assert contents(tmp_path) == before


def test_a_second_command_is_kept_out_of_a_run_in_progress(tmp_path, before_rollout):
    refusals = []

    def second_command():
        with pytest.raises(FoxError) as refusal:
            resume(tmp_path)
        refusals.append(str(refusal.value))

    before_rollout(5, second_command)
    train(RACE, PPO, out=tmp_path)
    assert ["in use by another command" in each for each in refusals] == [True]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give RULES"),
        ("--resume nowhere", "not a run folder"),
        ("--resume . --seed 9", "alone"),
    ],
)
def test_a_mistake_is_one_line(fox, arguments, cause):
    status, _, err = fox("train", *arguments.split())
    assert (status, err.count("\n")) == (2, 1)
    assert cause in err


def test_a_run_against_stored_weights_resumes_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_weights(random_network(RACE), "rival.safetensors")
    first = train(RACE, PPO, steps=1, opponent="rival.safetensors", out="run").evaluation
    monkeypatch.chdir("run")
    assert resume(".").evaluation.results[0].wins == first.results[0].wins


STORED_RIVALS = [{"opponent": "rival"}, {"self_play": True, "pool_baselines": ["rival"]}]


@pytest.mark.parametrize("settings", STORED_RIVALS)
def test_stored_rivals_are_found_from_another_folder(stopped, settings, monkeypatch):
    save_weights(random_network(RACE), "rival")
    monkeypatch.chdir(folder := stopped(**settings))
    resume(".")
    assert curve_steps(folder) == [0, 512, 1024]


@pytest.mark.parametrize("settings", STORED_RIVALS)
def test_a_rival_whose_weights_have_changed_is_refused(stopped, settings):
    save_weights(rival := random_network(RACE), "rival")
    folder = stopped(**settings)
    rival.policy_layers[0].bias[0] += 1
    save_weights(rival, "rival")
    with pytest.raises(FoxError, match="weights have changed"):
        resume(folder)


def test_a_namesake_of_a_baseline_is_not_taken_for_it(stopped):
    def greedy(observation, mask):
        return mask.argmax()

    folder = stopped(opponent=greedy)
    with pytest.raises(FoxError, match="give the opponent again"):
        resume(folder)
    with pytest.raises(FoxError, match="against the agent greedy, not greedy"):
        resume(folder, opponent="greedy")
    resume(folder, opponent=greedy)
    assert curve_steps(folder) == [0, 512, 1024]


def test_a_namesake_of_a_file_is_not_taken_for_it(stopped):
    save_weights(random_network(RACE), "network")
    folder = stopped(opponent=random_network(RACE, seed=1))
    assert "opponent: the agent network" in (folder / "recipe.yaml").read_text()


def test_a_path_with_a_baselines_name_stays_a_path(stopped, tmp_path):
    save_weights(random_network(RACE), "greedy")
    folder = stopped(opponent=Path("greedy"))
    assert resume(folder).evaluation.opponent == str(tmp_path / "greedy")


@pytest.mark.parametrize("written", [0, 1, 2, 3, 4])
def test_a_start_that_was_cut_short_can_be_given_again_or_resumed(tmp_path, written):
    syncs = iter(range(written))

    def full(_):
        if next(syncs, None) is None:
            raise OSError(28, "No space left on device")

    with pytest.MonkeyPatch.context() as disk:
        disk.setattr("os.fsync", full)
        with pytest.raises(OSError, match="No space"):
            train(RACE, PPO, steps=1, out=tmp_path)
    can_resume = (tmp_path / "recipe.yaml").exists()
    run = resume(tmp_path) if can_resume else train(RACE, PPO, steps=1, out=tmp_path)
    assert curve_steps(run.folder) == [0, 128]


def test_a_killed_start_is_taken_over_but_a_users_own_rules_are_not(tmp_path):
    (tmp_path / "rules.yaml").write_text(own := "game: fleeting-foxes # mine")
    with pytest.raises(FoxError, match="never overwrites"):
        train(RACE, PPO, steps=1, out=tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"rules.yaml": own}

    (tmp_path / "rules.yaml").write_text(load_rules(RACE).to_yaml()[:40])
    (tmp_path / ".recipe.yaml.fox-0123abcd.tmp").mkdir()
    train(RACE, PPO, steps=1, out=tmp_path)
    assert load_rules(tmp_path / "rules.yaml") == load_rules(RACE)

"""Runs, recipes and sweeps of release 0.1.0 whose learner, opponent or defaults have changed."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from fox_agents import load_weights
from fox_envs import FoxError
from fox_train import evaluate, load_recipe, resume, sweep, train
from fox_train.runs.methods import full_names
from fox_train.runs.stored import StoredRun, find_runs
from fox_train.sweeps.earlier_runs import placed
from fox_train.sweeps.plan import plan
from support.runs import BRIEF

STORED = Path(__file__).parents[1] / "stored" / "1"
REPLACED = STORED / "replaced"
(VALUES,) = REPLACED.glob("sweep/*-values-*")
(NO_MEMORY,) = REPLACED.glob("sweep/*-memory-*")
STOPPED = [STORED / "stopped/values", REPLACED / "stopped-values"]


def label(folder):
    return full_names({"": [StoredRun.load(folder)]})[""]


def test_a_finished_values_run_plays_and_reports(fox):
    (then, *_) = json.loads((VALUES / "run.json").read_bytes())["evaluation"]["results"]
    seed = json.loads((VALUES / "run.json").read_bytes())["derived_seeds"]["final"]
    (now,) = evaluate("outfoxed-mini", VALUES, games=200, seed=seed, regret=False).results
    assert now.wins == pytest.approx(then["wins"], abs=2)
    status, printed, _ = fox("report", VALUES, "--games", 20)
    assert status == 0
    assert "| values, envs 16, n_steps 8, net_arch " in printed


@pytest.mark.parametrize("stopped", STOPPED, ids=["race", "outfoxed"])
def test_a_stopped_values_run_goes_on_from_its_very_network(stopped, tmp_path, monkeypatch):
    monkeypatch.setattr("fox_train.learners.soap.Soap.step", lambda *_: None)
    with pytest.warns(UserWarning, match="quick has replaced values, and goes on"):
        run = resume(shutil.copytree(stopped, tmp_path / "run"))
    np.testing.assert_equal(run.agent.tensors(), load_weights(stopped).tensors())
    assert (run.folder / "recipe.yaml").read_text() == (stopped / "recipe.yaml").read_text()
    assert label(run.folder).endswith(", continued by quick")


@pytest.mark.slow
def test_a_strong_ppo_run_under_adam_goes_on_from_its_very_network(tmp_path, monkeypatch):
    monkeypatch.setattr("fox_train.learners.soap.Soap.step", lambda *_: None)
    stopped = STORED / "stopped-on-a-split"
    with pytest.warns(UserWarning, match="strong-ppo no longer learns by Adam"):
        run = resume(shutil.copytree(stopped, tmp_path / "run"))
    np.testing.assert_equal(run.agent.tensors(), load_weights(stopped).tensors())


@pytest.mark.filterwarnings("ignore:quick has replaced values")
def test_it_learns_on_and_can_be_extended(tmp_path):
    folder = shutil.copytree(STOPPED[0], tmp_path / "run")
    early = resume(folder, steps=2048, out=tmp_path / "early")
    assert resume(folder).agent.identity != load_weights(STOPPED[0]).identity
    late = resume(folder, steps=2048, out=tmp_path / "late")
    for run, start in ((early, 512), (late, 1024)):
        assert (run.recipe.algorithm, run.recipe.code_size) == ("quick", 0)
        assert (StoredRun.load(run.folder).extended_from, StoredRun.load(run.folder).steps) == (
            start,
            2048,
        )


def test_a_recipe_that_names_values_trains_quick_but_a_command_is_told(fox):
    with pytest.warns(UserWarning, match="quick has replaced values"):
        recipe = load_recipe("outfoxed-mini", VALUES / "recipe.yaml")
    assert (recipe.algorithm, recipe.net_arch, recipe.steps) == ("quick", (2,), 1024)
    status, _, said = fox("train", "outfoxed-mini", "--algorithm", "values")
    assert (status, said) == (2, "fox: quick has replaced values; use that algorithm\n")


@pytest.mark.filterwarnings("ignore:quick has replaced values")
@pytest.mark.parametrize(("file", "run"), [("values.yaml", VALUES), ("memory.yaml", NO_MEMORY)])
def test_a_sweep_keeps_the_runs_that_it_had_and_only_those(file, run, tmp_path):
    out = shutil.copytree(REPLACED / "sweep", tmp_path / "out")
    assert sweep(REPLACED / file, out).finished == [out / run.name]
    assert len(list(out.iterdir())) == 2
    for old, new in (("net_arch: [2]", "net_arch: [3]"), (", net_arch: [2]", "")):
        (tmp_path / file).write_text((REPLACED / file).read_text().replace(old, new))
        (folder,) = placed(plan(tmp_path / file), out)
        assert not folder.exists()


def test_a_changed_default_neither_changes_nor_renames_a_run(tmp_path, monkeypatch):
    assert not StoredRun.load(NO_MEMORY).recipe.memory
    assert label(NO_MEMORY) == "maskable-ppo, envs 16, n_steps 8, batch_size 64, net_arch [2]"

    folder = train("outfoxed-mini", BRIEF["q-learning"], out=tmp_path / "run").folder
    before = StoredRun.load(folder).recipe, label(folder)
    (tmp_path / "q-learning").mkdir()
    (tmp_path / "q-learning/outfoxed.yaml").write_text("{step_size: 0.5, exploration: 0.9}")
    monkeypatch.setattr("fox_train.learners.algorithm.RECIPES", tmp_path)
    assert load_recipe("outfoxed-mini", algorithm="q-learning").step_size == 0.5
    assert (resume(folder).recipe, label(folder)) == before
    assert before[1] == "q-learning, envs 16, n_steps 8, max_states 5000"


@pytest.mark.slow
def test_runs_of_two_defaults_are_told_apart(tmp_path):
    new = sweep(REPLACED / "memory.yaml", tmp_path).finished
    names = full_names({run.folder.name: [run] for run in find_runs([NO_MEMORY, *new])})
    assert [name.rpartition(", ")[2] for name in names.values()] == ["memory false", "memory"]


def test_a_file_that_names_no_algorithm_trains_what_it_did_and_says_so(tmp_path):
    (tmp_path / "recipe.yaml").write_text("seed: 3")
    with pytest.warns(UserWarning, match="names no algorithm, so it trains maskable-ppo"):
        recipe = load_recipe("outfoxed-memory", tmp_path / "recipe.yaml")
    assert (recipe.algorithm, recipe.memory, recipe.steps) == ("maskable-ppo", False, 10_000_000)
    (tmp_path / "sweep.yaml").write_text("rules: outfoxed-memory")
    with pytest.warns(UserWarning, match="sweep.yaml names no algorithm"):
        (job,) = plan(tmp_path / "sweep.yaml")
    assert job.name == "outfoxed-memory-maskable-ppo-179c77c1-0"


def test_a_run_against_pretrained_reports_under_that_name(fox):
    status, printed, _ = fox("report", REPLACED / "finished-against-pretrained", "--games", 20)
    assert status == 0
    assert "fleeting-foxes-duel against pretrained" in printed
    assert "greedy" not in printed


@pytest.mark.parametrize("state", ["finished", "stopped"])
def test_it_meets_no_other_opponent(state, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(REPLACED / f"{state}-against-pretrained", tmp_path / "run")
    shutil.copytree(folder, "pretrained")
    for opponent in (None, "champion"):
        with pytest.raises(FoxError, match="was trained with pretrained, which champion has"):
            resume(folder, opponent=opponent)


@pytest.mark.slow
def test_the_advice_for_it_works(fox, tmp_path):
    shutil.copytree(REPLACED / "stopped-against-pretrained", tmp_path / "run")
    advice = fox("train", "--resume", "run")[2].partition(": fox ")[2]
    with pytest.warns(UserWarning, match="champion has replaced pretrained"):
        load_recipe("fleeting-foxes-duel", "run/recipe.yaml")
    assert fox(*shlex.split(advice), "--out", "new")[0] == 0
    assert StoredRun.load(tmp_path / "new").task == "fleeting-foxes-duel against champion"
    first = load_weights(tmp_path / "new/past/step-0.safetensors")
    np.testing.assert_equal(first.tensors(), load_weights(tmp_path / "run").tensors())

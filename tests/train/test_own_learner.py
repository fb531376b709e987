import importlib.metadata
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from fox_agents import exact_value, load_agent
from fox_envs import FoxError
from fox_train import Learner, Recipe, Tracker, load_recipe, resume, scores, train
from fox_train.runs import algorithms
from fox_train.sweeps import on_ray, remote
from fox_train.sweeps.plan import plan
from fox_train.training.self_play import SelfPlay

EXAMPLES = Path(__file__).parents[2] / "examples"
RACE, NAMED = "fleeting-foxes-mini", "own_learner:ActorCritic"
BRIEF = {"envs": 64, "steps": 8192, "evaluations": 4, "curve_games": 100, "final_games": 200}


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module("own_learner").ActorCritic


class Stop(Exception):
    pass


def stop_half_way(point):
    if point.steps == 4096:
        raise Stop


def curve_steps(folder):
    return [
        point["steps"] for point in json.loads(Path(folder, "curve.json").read_text())["points"]
    ]


class Scripted(Learner):
    """Its agent is code, so only its state can be stored."""

    def setup(self):
        self.count = np.array(0)

    def learn(self, done):
        self.count = self.count + 1

    def agent(self):
        return load_agent("greedy" if self.count > 2 else "random", self.rules)

    def state(self):
        return {"count": self.count}

    def restore(self, state):
        self.count = state["count"]


def test_the_example_learns_to_beat_greedy(example, tmp_path):
    run = train(RACE, BRIEF, algorithm=example, steps=500_000, envs=256, out=tmp_path)
    assert exact_value(RACE, tmp_path).value > exact_value(RACE, "greedy").value + 0.03
    assert run.evaluation.results[0].regret is not None


def test_it_resumes_only_with_its_code_named_again(example, fox, tmp_path):
    with pytest.raises(Stop):
        train(RACE, BRIEF, algorithm=example, actor_rate=0.5, callback=stop_half_way, out="run")
    stored = (tmp_path / "run/recipe.yaml").read_text()
    assert "algorithm: actor-critic" in stored
    assert "own_learner" not in stored
    assert "give it again: --algorithm" in fox("train", "--resume", "run")[2]
    assert "by actor-critic, not dqn" in fox("train", "--resume", "run", "--algorithm", "dqn")[2]
    assert fox("train", "--resume", "run", "--algorithm", NAMED)[0] == 0
    assert curve_steps("run") == [0, 2048, 4096, 6144, 8192]


def test_its_settings_are_checked_like_ours(example, tmp_path):
    for text, cause in [
        ("actor_rat: 1", "line 1: unknown key 'actor_rat'; did you mean 'actor_rate'"),
        ("seed: 1\nActor-Rate: -1", "line 2: actor_rate: should be greater than 0"),
        ("n_timesteps: 5", "here it is called 'steps'"),
    ]:
        (tmp_path / "mine.yaml").write_text(text)
        with pytest.raises(FoxError, match=cause):
            load_recipe(RACE, tmp_path / "mine.yaml", algorithm=NAMED)


def test_plain_types_read_back_from_a_file_and_others_are_refused(tmp_path):
    class Keys(Recipe):
        width: int = 1
        limit: float | None = None
        layers: tuple[int, ...] = (2, 3)
        extra: dict[str, Any] = {}  # noqa: RUF012

    mine = type("Mine", (Scripted,), {"recipe_type": Keys})
    with pytest.raises(Stop):
        train(RACE, BRIEF, algorithm=mine, width="1e3", callback=stop_half_way, out=tmp_path)
    assert "width: 1000" in (tmp_path / "recipe.yaml").read_text()
    assert resume(tmp_path, algorithm=mine).evaluation.differences[0].difference == 0
    with pytest.raises(FoxError, match="extra: its type must read"):
        load_recipe(RACE, algorithm=mine, extra={"rate": 0.5})


def test_no_file_names_it(example, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"algorithm: {NAMED}")
    (tmp_path / "sweep.yaml").write_text(f"rules: {RACE}\ngrid:\n  algorithm: [dqn, '{NAMED}']")
    with pytest.raises(FoxError, match=r"line 1: a file may not name code.*--algorithm"):
        load_recipe(RACE, tmp_path / "mine.yaml")
    with pytest.raises(FoxError, match="line 3: a file may not name code"):
        plan(tmp_path / "sweep.yaml")


@pytest.mark.parametrize(
    ("algorithm", "cause"),
    [
        ("json:loads", "not a subclass of fox_train.Learner"),
        ("no_such_module:Mine", "No module named"),
        (type("Bare", (Learner,), {}), "should define agent, learn, restore, setup, state"),
        (type("DQN", (Scripted,), {}), "a name of its own"),
        (type("Up", (Scripted,), {"name": "../up"}), "a name of its own"),
        (type("Loose", (Scripted,), {"recipe_type": dict}), "subclass of fox_train.Recipe"),
        (type("Odd", (Scripted,), {"state": lambda _: {"all": {}}}), "arrays of numbers"),
    ],
)
def test_what_is_no_learner_is_named(tmp_path, algorithm, cause):
    with pytest.raises(FoxError, match=cause):
        train(RACE, BRIEF, algorithm=algorithm, out=tmp_path)


def test_an_entry_point_gives_it_a_plain_name(example, fox, monkeypatch, tmp_path):
    point = importlib.metadata.EntryPoint("actor-critic", NAMED, "fox_envs.learners")
    monkeypatch.setitem(algorithms.installed_learners(), point.name, point)
    (tmp_path / "mine.yaml").write_text(json.dumps(BRIEF | {"algorithm": "Actor-Critic"}))
    assert fox("train", RACE, "--config", "mine.yaml", "--out", "run")[0] == 0
    assert fox("train", "--resume", "run")[0] == 0


def test_it_plays_its_own_past(example, tmp_path, monkeypatch):
    met, act = set(), SelfPlay.act
    monkeypatch.setattr(SelfPlay, "act", lambda *both: met.add(len(both[0].agents)) or act(*both))
    with pytest.raises(Stop):
        train(RACE, BRIEF, algorithm=example, self_play=True, callback=stop_half_way, out=tmp_path)
    resume(tmp_path, algorithm=example)
    assert met >= {1, 2, 3, 4}
    with pytest.raises(FoxError, match="self_play needs an agent"):
        train(RACE, BRIEF, algorithm=Scripted, self_play=True, out=tmp_path / "code")


def test_an_agent_that_is_code_comes_back_from_the_checkpoint(tmp_path):
    first = train(RACE, BRIEF, algorithm=Scripted, out=tmp_path)
    assert not list(tmp_path.glob("agent.*"))
    assert resume(tmp_path, algorithm=Scripted).evaluation == first.evaluation


def test_a_sweep_takes_it_beside_the_algorithms_in_its_file(example):
    def planned(**settings):
        jobs = plan({"rules": RACE, **settings}, [NAMED])
        return [(job.recipe.algorithm, job.recipe.learner) for job in jobs]

    own = ("actor-critic", example)
    assert planned() == planned(grid={"algorithm": ["actor-critic"]}) == [own]
    assert planned(recipe={"algorithm": "dqn"}) == [("dqn", None), own]
    assert planned(grid={"actor_rate": [1, 2]}) == [own, own]


@pytest.mark.slow
def test_a_script_sweeps_its_own_class_without_torch(tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError('there is no torch here')")
    source = (EXAMPLES / "own_learner.py").read_text() + (
        f"\nimport fox_train\nsettings = {{'rules': {RACE!r}, 'recipe': {BRIEF}}}\n"
        "ended = fox_train.sweep(settings, 'out', algorithms=[ActorCritic, 'q-learning'])\n"
        "assert not ended.failed, ended.failed\n"
    )
    (tmp_path / "script.py").write_text(source)
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "script.py"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, check=True)
    assert list(scores(tmp_path / "out").by_method) == ["actor-critic", "q-learning"]


@pytest.mark.slow
def test_it_is_swept_on_ray_beside_maskable_ppo(example, request, tmp_path):
    settings = {"rules": RACE, "seeds": 2, "recipe": BRIEF | {"algorithm": "maskable-ppo"}}
    (tmp_path / "both.yaml").write_text(json.dumps(settings))
    with on_ray.cluster(None, workers=1):
        # Only now: under `capsys`, importing an old Ray makes absl close pytest's own stderr.
        fox = request.getfixturevalue("fox")
        status, out, err = fox("sweep", "both.yaml", "--algorithm", NAMED, "--ray")
    assert (status, "4 finished runs" in out) == (0, True), err
    shapes = {name: rates.shape for name, rates in scores("runs/both").by_method.items()}
    assert shapes == {"actor-critic": (2, 1), "maskable-ppo": (2, 1)}


class WithCapitals(Recipe):
    K: int = 3


def test_a_key_may_have_capitals_and_the_type_may_stand_in_brackets(tmp_path):
    class Typed(Scripted, Learner[WithCapitals]):
        pass

    with pytest.raises(Stop):
        train(RACE, BRIEF, algorithm=Typed, K=4, callback=stop_half_way, out=tmp_path)
    assert curve_steps(resume(tmp_path, algorithm=Typed).folder)[-1] == 8192
    jobs = plan({"rules": RACE, "grid": {"K": [1, 2]}}, Typed)
    assert [job.recipe.K for job in jobs] == [1, 2]


def test_a_tracker_of_the_same_name_is_another_method(tmp_path):
    train(RACE, BRIEF, algorithm=Scripted, out=tmp_path / "driven")
    with Tracker(RACE, "scripted", out=tmp_path / "own", curve_games=9, final_games=9) as run:
        run.record(0, "random")
    assert list(scores(tmp_path).by_method) == ["scripted", "scripted (tracked)"]


def test_what_a_sweep_cannot_do_is_named(example):
    with pytest.raises(FoxError, match="two learners are called scripted"):
        plan({"rules": RACE}, [Scripted, type("Scripted", (Scripted,), {})])
    with pytest.raises(FoxError, match="give actor-critic a sweep of its own"):
        plan({"rules": RACE, "grid": {"learning_rate": [0.1]}}, NAMED)
    assert len(plan(EXAMPLES / "compare.yaml", NAMED)) == 4


def test_a_fault_in_a_worker_is_told_with_its_line(tmp_path, monkeypatch):
    def learn(self, done):
        raise KeyError("rate")

    with pytest.raises(Stop):
        train(RACE, BRIEF, algorithm=Scripted, callback=stop_half_way, out=tmp_path)
    monkeypatch.setattr(Scripted, "learn", learn)
    line = learn.__code__.co_firstlineno + 1
    with pytest.raises(FoxError, match=rf"KeyError: 'rate' \(.*test_own_learner.py, line {line}"):
        remote.finish(tmp_path, remote.packed(Scripted))


@pytest.mark.parametrize(
    ("method", "answer", "told"),
    [("learn", 0.5, "names to numbers"), ("state", [np.ones(2)], "dict of NumPy arrays")],
)
def test_an_answer_of_the_wrong_kind_is_named(tmp_path, method, answer, told):
    kind = type("Wrong", (Scripted,), {method: lambda *_: answer})
    with pytest.raises(FoxError, match=told):
        train(RACE, BRIEF, algorithm=kind, out=tmp_path)


def test_a_learner_is_not_a_recipe():
    with pytest.raises(FoxError, match="algorithm="):
        train(RACE, Scripted)

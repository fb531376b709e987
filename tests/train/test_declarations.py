"""What a learner declares, and what a run says of itself."""

import json
import subprocess
import sys

import numpy as np
import pytest

from fox_agents import TooLargeError, load_agent
from fox_envs import FoxError
from fox_train import Learner, Tracker, evaluate, resume, sweep, train
from fox_train.runs.stored import StoredRun
from fox_train.sweeps import on_ray
from fox_train.training import needs

RACE, TEAM = "fleeting-foxes-mini", "outfoxed-mini"
BRIEF = {"envs": 4, "steps": 1, "evaluations": 1, "curve_games": 2, "final_games": 2}


class Idle(Learner):
    def setup(self):
        pass

    def learn(self, done):
        pass

    def agent(self):
        return load_agent("random", self.rules)

    def state(self):
        return {"nothing": np.zeros(1)}

    def restore(self, state):
        pass


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"check_task": lambda self, rule_sets, recipe: None}, "should be a @classmethod"),
        ({"check_task": classmethod(lambda *_: False)}, "refuses this task"),
        ({"memory_needed": classmethod(lambda *_: 1000)}, "recipe key: bytes"),
    ],
)
def test_a_slip_in_a_declaration_is_named(declared, message, tmp_path):
    with pytest.raises(FoxError, match=message):
        train(RACE, BRIEF, algorithm=type("Mine", (Idle,), declared), out=tmp_path)


def test_ours_are_read_without_torch():
    code = (
        "import sys, fox_train\n"
        "from fox_train.learners import ALGORITHMS\n"
        "from fox_train.training.needs import require_room\n"
        f"rule_sets = fox_train.evaluation.evaluate.rules_to_play({RACE!r}, False)\n"
        "for name in ALGORITHMS:\n"
        "    require_room(rule_sets, fox_train.load_recipe(rule_sets, algorithm=name))\n"
        "assert 'torch' not in sys.modules\n"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_task_is_refused_before_any_agent_is_loaded_or_any_run_starts(tmp_path):
    class Alone(Idle):
        @classmethod
        def check_task(cls, rule_sets, recipe):
            if recipe.partner:
                raise FoxError(f"not {rule_sets.first.game} beside {recipe.partner[0]}")

    with pytest.raises(FoxError, match="not outfoxed beside no-such-file"):
        train(TEAM, BRIEF, algorithm=Alone, partner="no-such-file", out=tmp_path / "run")
    with pytest.raises(FoxError, match="not outfoxed beside random"):
        sweep({"rules": TEAM, "grid": {"partner": ["", "random"]}}, tmp_path, algorithms=[Alone])
    assert not list(tmp_path.iterdir())


def test_its_memory_is_counted(tmp_path):
    class Hungry(Idle):
        @classmethod
        def memory_needed(cls, rule_sets, recipe):
            return {"n_steps": recipe.n_steps * 10**15}

    with pytest.raises(TooLargeError, match=r"^n_steps is too large"):
        train(RACE, BRIEF, algorithm=Hungry, out=tmp_path)


def test_only_one_that_needs_torch_asks_for_it(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(needs, "require_training_extra", lambda: asked.append(True))
    train(RACE, BRIEF, algorithm=Idle, out=tmp_path / "without")
    assert not asked
    train(RACE, BRIEF, algorithm=type("Deep", (Idle,), {"needs_torch": True}), out=tmp_path / "in")
    assert asked


def test_only_one_that_can_use_a_gpu_claims_it(tmp_path, monkeypatch):
    claims = []

    def finish_all(folders, address, workers, on_gpu):
        claims.extend(folder.name for folder in on_gpu)
        yield from ()

    monkeypatch.setattr(on_ray, "finish_all", finish_all)
    learners = [Idle, type("Table", (Idle,), {"can_use_gpu": False})]
    sweep({"rules": RACE, "recipe": {"device": "cuda"}}, tmp_path, algorithms=learners, ray=True)
    (claim,) = claims
    assert claim.startswith(f"{RACE}-idle-")


def test_its_partners_stand_as_an_opponent(tmp_path):
    met = []

    class Asking(Idle):
        def setup(self):
            played = evaluate(self.rules, "random", opponent=self.opponent, games=2, regret=False)
            met.append((self.rules.game, played.partner, self.make_envs().task.others.name))

    train(TEAM, BRIEF, algorithm=Asking, partner="detective", out=tmp_path / "beside")
    train(TEAM, BRIEF, algorithm=Asking, out=tmp_path / "team")
    assert met == [("outfoxed", "detective", "detective"), ("outfoxed", None, None)]


@pytest.mark.parametrize("says", [True, False], ids=["as written", "as 0.1.0 wrote it"])
def test_a_run_says_what_kind_it_is(tmp_path, says):
    train(RACE, BRIEF, algorithm=Idle, out=tmp_path / "trained")
    with Tracker(RACE, "own", out=tmp_path / "tracked", curve_games=2, final_games=2) as run:
        run.record(0, "random")
    for kind in ("trained", "tracked"):
        facts = json.loads((file := tmp_path / kind / "run.json").read_text())
        assert facts.pop("kind") == kind
        if not says:
            file.write_text(json.dumps(facts))
        assert StoredRun.load(tmp_path / kind).is_tracked == (kind == "tracked")
    with pytest.raises(FoxError, match="written by a Tracker"):
        resume(tmp_path / "tracked")

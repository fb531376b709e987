"""Runs against or beside a `Pool`, and how they name it."""

import itertools
import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from fox_agents import Pool, load_weights, save_weights
from fox_agents.game_agents import game_agents
from fox_envs import FoxError, Policy, load_rules
from fox_envs.task import Task
from fox_train import load_recipe, resume, train
from fox_train.evaluation.answer import POOL_BOUND
from fox_train.reports import plots
from fox_train.sweeps import local
from fox_train.sweeps.plan import plan
from support.networks import random_network
from support.runs import BRIEF

RACE, TEAM = "fleeting-foxes-mini", "outfoxed-mini"
QUIET = {"steps": 256, "evaluations": 2, "curve_games": 12, "final_games": 12}
TABLE = BRIEF["q-learning"] | QUIET


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Stop(Exception):
    pass


def stop_half_way(point):
    if point.steps:
        raise Stop


class Counting(Policy):
    asked = 0

    def act(self, decisions):
        self.asked += len(decisions)
        return decisions.masks.argmax(axis=1)


@pytest.mark.parametrize(("rules", "role"), [(RACE, "opponent"), (TEAM, "partner")])
@pytest.mark.parametrize("algorithm", BRIEF)
def test_every_learner_meets_every_member_or_refuses(algorithm, rules, role):
    members, asked = [Counting(), Counting()], []

    def run():
        def count(_):
            asked.append([each.asked for each in members])

        # Many steps, and a curve of so few games that they cannot account for the decisions.
        settings = BRIEF[algorithm] | QUIET | {"evaluations": 1, "curve_games": 1, "steps": 512}
        return train(rules, settings, callback=count, **{role: Pool(members)})

    if (algorithm, role) == ("quick", "partner"):
        with pytest.raises(FoxError, match="without partners"):
            run()
        return
    assert run().evaluation.has_pool
    assert min(np.subtract(*reversed(asked))) > 50


def test_quick_keeps_one_lot_through_each_game():
    class Noting(Policy):
        def act(self, decisions):
            lots.append((decisions.records["turns"][0], {*decisions.lots}))
            return decisions.masks.argmax(axis=1)

    lots, rules = [], load_rules(RACE)
    practice = game_agents(rules).practice(Task.of(rules, Noting()), 1, np.random.default_rng(0))
    network = SimpleNamespace(logits=lambda rows: np.zeros((len(rows), 2), np.float32))
    for _ in range(200):
        practice.step(network, 0)
    pairs = [(b[0] < a[0], b[1] != a[1]) for a, b in itertools.pairwise(lots)]
    assert {*pairs} == {(True, True), (False, False)}


def test_quick_refuses_a_member_with_a_memory():
    remembering = type("Remembering", (Counting,), {"initial_memory": lambda *_: 0})
    with pytest.raises(FoxError, match="which has a memory"):
        train(RACE, BRIEF["quick"], opponent=Pool(["greedy", remembering()]))


@pytest.mark.parametrize(
    ("make", "stored"),
    [
        (lambda: "pool:Greedy=3,saved=1", "pool:greedy=3,{}=1"),
        (lambda: Pool(["greedy", load_weights("saved")]), "pool:greedy,{}"),
        (lambda: Pool(["random", Pool(["greedy", "saved"])]), "pool:random=1,greedy=0.5,{}=0.5"),
        (lambda: Pool(["saved"]), "{}"),
    ],
)
def test_it_resumes_unaided_from_any_folder(tmp_path, monkeypatch, make, stored):
    save_weights(random_network(RACE), "saved")
    with pytest.raises(Stop):
        train(RACE, TABLE, opponent=make(), callback=stop_half_way, out="run")
    monkeypatch.chdir("run")
    monkeypatch.setattr("fox_agents.solvers.pooled.PoolSolver.quick", lambda *_: None)
    assert resume(".").recipe.opponent == stored.format(tmp_path / "saved")


def test_a_member_whose_weights_have_changed_is_noticed():
    save_weights(network := random_network(RACE), "saved")
    with pytest.raises(Stop):
        train(RACE, TABLE, opponent="pool:greedy,saved", callback=stop_half_way, out="run")
    network.policy_layers[0].weight[:] += 1
    save_weights(network, "saved")
    with pytest.raises(FoxError, match="weights have changed"):
        resume("run")


def test_a_member_that_is_an_object_is_given_again():
    pool = Pool(["detective", Counting()])
    with pytest.raises(Stop):
        train(TEAM, TABLE, partner=pool, callback=stop_half_way, out="run")
    with pytest.raises(FoxError, match="give the partner again"):
        resume("run")
    with pytest.raises(FoxError, match="was trained beside"):
        resume("run", partner=Pool(["random", Counting()]))
    assert resume("run", partner=pool).evaluation.has_pool


def test_a_path_that_no_name_can_hold_is_refused(tmp_path):
    save_weights(random_network(RACE), "a,b")
    with pytest.raises(FoxError, match="move it to a path without"):
        train(RACE, TABLE, opponent=Pool(["greedy", "a,b"]), out="run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["pool:random,mine:act", "POOL:mine:act =2,random"])
def test_no_file_names_code_through_a_pool(fox, tmp_path, monkeypatch, name):
    (tmp_path / "mine.py").write_text("def act(_, mask): return mask.argmax()")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    for keys in ({"opponent": name}, {"warm_start": name}, {"pool_baselines": [name]}):
        (tmp_path / "recipe.yaml").write_text(json.dumps(TABLE | keys))
        with pytest.raises(FoxError, match="may not name code"):
            load_recipe(RACE, "recipe.yaml")
        with pytest.raises(FoxError, match="may not name code"):
            plan({"rules": RACE, "recipe": keys})
    train(RACE, TABLE, out="run")
    stored = tmp_path / "run" / "recipe.yaml"
    stored.write_text(stored.read_text().replace("opponent: greedy", f"opponent: '{name}'"))
    with pytest.raises(FoxError, match="may not name code"):
        resume("run")
    assert (fox("plot", "run")[0], fox("report", "run")[0]) == (0, 0)
    assert "mine" not in sys.modules


def test_every_table_and_picture_calls_its_reference_a_bound(fox, tmp_path, monkeypatch):
    def finish_all(folders, _):
        for folder in folders:
            resume(folder)
            yield folder, None

    labels = []
    monkeypatch.setattr(local, "finish_all", finish_all)
    monkeypatch.setattr(
        plots,
        "save_figure",
        lambda figure, _: labels.append(str(figure.axes[0].get_legend_handles_labels()[1])),
    )
    recipe = TABLE | {"opponent": "pool:greedy,random"}
    (tmp_path / "recipe.yaml").write_text(json.dumps(recipe))
    (tmp_path / "sweep.yaml").write_text(json.dumps({"rules": RACE, "recipe": recipe}))
    for command in (
        ["train", RACE, "--config", "recipe.yaml", "--out", "run"],
        ["sweep", "sweep.yaml"],
        ["report", "run", "--games", "12"],
    ):
        status, out, err = fox(*command)
        assert status == 0, err
        assert POOL_BOUND in " ".join(out.split())
        assert "at most" in out
    assert ["perfect play, at most" in each for each in labels] == [True, True]

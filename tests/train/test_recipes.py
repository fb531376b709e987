import json
import subprocess
import sys

import gymnasium
import pytest

from fox_envs import FoxError, State, load_rules
from fox_envs.adapters.parallel_env import FoxParallelEnv
from fox_envs.rule_lists import load_rule_sets
from fox_train import load_recipe, resume, train
from fox_train.runs.run_folder import describe_run
from fox_train.runs.stored import read_facts
from support.runs import BRIEF

RACE = "fleeting-foxes-mini"


def plain(rules):
    return load_recipe(rules, algorithm="maskable-ppo")


def test_a_recipe_follows_the_preset_that_the_user_started_from(tmp_path):
    (tmp_path / "mine.yaml").write_text(load_rules("outfoxed-memory").to_yaml())
    for start in ("Outfoxed-Memory", tmp_path / "mine.yaml", load_rules("outfoxed-memory")):
        rules = load_rules(start, players=3)
        assert plain(rules).ent_coef == 0.04
        assert plain(load_rules(rules, fox_steps=4)).ent_coef == 0.04
    assert plain(load_rules("outfoxed-mini", max_turns=499)).steps == 1_000_000
    assert plain(load_rules("outfoxed", from_memory=True)).ent_coef == 0.04


def test_so_do_a_copy_and_an_environments_rules():
    changed = {"rules": "outfoxed-mini", "max_turns": 499}
    for rules in (
        load_rules("outfoxed-mini").model_copy(update={"max_turns": 499}),
        gymnasium.make("fox/Outfoxed-v0", **changed).unwrapped.rules,
        gymnasium.make_vec("fox/Outfoxed-v0", 2, **changed).rules,
        FoxParallelEnv(**changed).rules,
    ):
        assert plain(rules).steps == 1_000_000


def test_where_rules_came_from_changes_nothing_else():
    changed = load_rules("outfoxed-memory", players=3, max_turns=77)
    written = load_rules(changed.to_dict())
    assert (changed, hash(changed), changed.hash) == (written, hash(written), written.hash)
    State(changed)
    assert plain(State(written).rules).ent_coef == plain(written).ent_coef == 0.01


def test_a_run_says_which_recipe_it_took_and_keeps_it(fox, tmp_path):
    brief = {"n_steps": 4, "steps": 1, "curve_games": 10, "final_games": 10}
    (tmp_path / "brief.yaml").write_text(json.dumps(brief))
    arguments = "outfoxed-mini", "--set", "max_turns=499", "--config", "brief.yaml", "--out", "run"
    assert "maskable-ppo, from its recipe for outfoxed-mini" in fox("train", *arguments)[2]
    facts = json.loads((tmp_path / "run/run.json").read_text())
    assert (facts["default_recipe"], facts["steps"]) == ("outfoxed-mini", 4 * 256)

    del facts["evaluation"]
    (tmp_path / "run/run.json").write_text(json.dumps(facts))
    resume("run")
    again = json.loads((tmp_path / "run/run.json").read_text())
    assert (again["default_recipe"], again["steps"]) == ("outfoxed-mini", 4 * 256)


@pytest.mark.parametrize(
    ("algorithm", "line", "advice"),
    [
        ("maskable-ppo", "n_timesteps: !!float 1e6", "here it is called 'steps'"),
        ("maskable-ppo", "total_timesteps: 1000", "here it is called 'steps'"),
        ("maskable-ppo", "clip_coef: 0.1", "here it is called 'clip_range'"),
        ("maskable-ppo", "clip_range_vf: 0.1", "there is none"),
        ("maskable-ppo", "exploration_final_eps: 0.1", "to dqn or .* called 'final_exploration'"),
        ("maskable-ppo", "learning_rate: lin_0.001", "falls evenly to 0 already, so write 0.001"),
        ("maskable-ppo", "clip_range: lin_0.2", "stays fixed here, so write 0.2"),
        ("dqn", "learning_starts: 100", "there is none"),
        ("dqn", "exploration_fraction: 0.1", "there is none"),
        ("dqn", "exploration_final_eps: 0.1", "here it is called 'final_exploration'"),
    ],
)
def test_the_names_of_other_libraries_are_known(tmp_path, algorithm, line, advice):
    (tmp_path / "zoo.yaml").write_text(f"algorithm: {algorithm}\n{line}")
    with pytest.raises(FoxError, match=f"line 2: .*{advice}"):
        load_recipe(RACE, tmp_path / "zoo.yaml")


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"envs": 65536, "n_steps": 64}, "envs × n_steps"),
        ({"algorithm": "dqn", "batch_size": 1e10}, "batch_size"),
        ({"algorithm": "dqn", "buffer_size": 4e6}, "buffer_size"),
        ({"algorithm": "quick", "envs": 4e6, "n_steps": 1}, "envs"),
        ({"net_arch": [4096] * 16}, "net_arch"),
        ({"final_games": 1e13}, "final_games"),
        ({"curve_games": 1e13}, "curve_games"),
    ],
)
def test_what_is_too_large_is_refused_before_training(tmp_path, monkeypatch, settings, key):
    monkeypatch.setattr("fox_agents.solvers.resources.available_memory", lambda: 1e9)
    monkeypatch.setattr("fox_train.training.trainer.Trainer.run", None)
    with pytest.raises(FoxError, match=f"^{key} "):
        train("fleeting-foxes", settings, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it sets a limit with ulimit")
def test_a_limit_on_the_process_is_heeded(tmp_path):
    (tmp_path / "large.yaml").write_text(json.dumps({"envs": 65536, "n_steps": 64}))
    command = 'ulimit -d 3000000; exec "$0" -m fox_train train outfoxed --config large.yaml'
    ended = subprocess.run(
        ["sh", "-c", command, sys.executable], cwd=tmp_path, capture_output=True, text=True
    )
    assert ended.returncode == 2
    assert "fox: envs × n_steps is too large" in ended.stderr


def test_a_table_that_cannot_be_allocated_names_its_key(tmp_path, monkeypatch):
    def refuse(_):
        raise MemoryError

    monkeypatch.setattr("fox_train.learners.q_learning.learner.StateIds", refuse)
    with pytest.raises(FoxError, match=r"^max_states "):
        train(RACE, BRIEF["q-learning"], out=tmp_path / "run")


def test_a_shipped_name_comes_before_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "quick").write_text("algorithm: dqn")
    assert load_recipe("outfoxed", "quick").algorithm == "quick"
    assert load_recipe("outfoxed", "./quick").algorithm == "dqn"


def test_a_later_key_at_its_first_value_is_stored_where_the_default_differs(tmp_path):
    rule_sets = load_rule_sets("fleeting-foxes-duel")
    recipe = load_recipe(rule_sets, detach_policy=False)
    assert load_recipe(rule_sets).detach_policy
    describe_run(tmp_path, rule_sets, recipe)
    assert not load_recipe(rule_sets, tmp_path / "recipe.yaml").detach_policy
    assert read_facts(tmp_path).changed_keys == ["detach_policy"]

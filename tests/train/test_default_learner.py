"""What `fox train` takes when it is told nothing, and `--set` for a recipe's keys."""

import dataclasses
import importlib.util
from pathlib import Path

import pytest

from fox_agents.game_agents import game_agents
from fox_envs import FoxError, load_rules, preset_names
from fox_envs.rule_lists import load_rule_sets
from fox_train import load_recipe, train
from fox_train.runs.stored import StoredRun, read_facts
from fox_train.sweeps.plan import plan
from support.runs import BRIEF

RACE = "fleeting-foxes-mini"
LIST = [load_rules(RACE), load_rules(RACE, max_turns=99)]
SHORT = {"steps": 128, "envs": 16, "n_steps": 8, "curve_games": 10, "final_games": 10}
SHORT_PPO = SHORT | {"batch_size": 64}
SETS = [f"--set={key}={value}" for key, value in SHORT_PPO.items()]


@pytest.mark.parametrize("preset", preset_names())
def test_every_preset_takes_the_strong_learner(preset):
    assert load_recipe(preset) == load_recipe(preset, "strong-ppo")
    assert load_recipe(preset, algorithm="maskable-ppo").memory == (preset == "outfoxed-memory")


def test_the_plain_learner_remembers_wherever_the_rules_hide_the_past():
    hiding = load_rules("outfoxed-mini", from_memory=True)
    for rules in (hiding, [hiding, load_rules(hiding, max_turns=99)]):
        assert load_recipe(rules, algorithm="maskable-ppo").memory
        assert not load_recipe(rules, algorithm="maskable-ppo", memory=False).memory


def test_a_game_without_move_features_takes_the_plain_learner(monkeypatch):
    agents = dataclasses.replace(game_agents(load_rules(RACE)), move_features=None)
    monkeypatch.setattr("fox_agents.trained.move_scorer.game_agents", lambda _: agents)
    assert load_recipe(RACE).algorithm == load_recipe(LIST).algorithm == "maskable-ppo"


def test_so_does_a_key_that_only_it_has():
    assert load_recipe(RACE, activation="tanh").algorithm == "maskable-ppo"
    assert load_recipe(RACE, ent_coef=0).algorithm == "strong-ppo"


def test_rules_that_are_observed_have_a_recipe_of_their_own():
    assert load_recipe(RACE).detach_policy
    for rules in (LIST, load_rules(RACE, observe_rules=True)):
        assert not load_recipe(rules).detach_policy


def test_a_list_is_observed_unless_the_user_says_no(tmp_path):
    def taken(rules, name, **given):
        run = StoredRun.load(train(rules, out=tmp_path / name, **SHORT_PPO, **given).folder)
        return run.recipe.algorithm, run.rule_sets.first.observe_rules

    assert taken(LIST, "bare") == ("strong-ppo", True)
    assert taken(LIST, "keyword", observe_rules=False) == ("maskable-ppo", False)
    assert taken(LIST, "plain", algorithm="maskable-ppo") == ("maskable-ppo", False)
    for rules in ([RACE, LIST[1].to_dict()], "race-tracks:train:2"):
        blind = load_rule_sets(rules, observe_rules=False)
        assert load_recipe(rules).algorithm == "strong-ppo"
        assert load_recipe(blind).algorithm == "maskable-ppo"
    (job,) = plan({"rules": [LIST], "recipe": {"algorithm": "strong-ppo"}})
    assert job.rule_sets.first.observe_rules


@pytest.mark.parametrize("algorithm", ["maskable-ppo", "q-learning", "quick"])
def test_a_warm_start_takes_the_learner_of_its_kind(algorithm, tmp_path):
    keys = {key: value for key, value in BRIEF[algorithm].items() if key != "algorithm"} | SHORT
    first = train(RACE, algorithm=algorithm, out=tmp_path / "first", **keys)
    assert (
        train(RACE, warm_start=first.folder, out=tmp_path / "next", **keys).recipe.algorithm
        == algorithm
    )


def test_the_benchmark_takes_the_strong_learner():
    assert {job.recipe.algorithm for job in plan("standard-short")} == {"strong-ppo"}


def test_the_command_says_which_it_took_and_sets_keys_of_both_kinds(fox, tmp_path):
    changes = "--set", "Learning-Rate=1e-3", "--set", "net_arch=[4, 4]", "--set", "max_turns=99"
    status, printed, said = fox("train", RACE, *SETS, *changes, "--out", "run")
    assert status == 0
    assert f"Training strong-ppo, from its recipe for {RACE}" in said
    assert "Saved the strong-ppo agent" in printed
    run = StoredRun.load(tmp_path / "run")
    assert (run.recipe.learning_rate, run.recipe.net_arch, run.rule_sets.first.max_turns) == (
        1e-3,
        (4, 4),
        99,
    )
    assert fox("train", "--resume", "run", "--set", "steps=256", "--out", "longer")[0] == 0
    assert StoredRun.load(tmp_path / "longer").steps == 256


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--set lerning_rate=1", "did you mean 'learning_rate'?"),
        ("--set max_turn=9", "did you mean 'max_turns'?"),
        ("--set lr=1", "here it is called 'learning_rate'"),
        ("--set fox_steps=2", "unknown key 'fox_steps'"),
        ("--set learning_rate=fast", "learning_rate: should be a valid number"),
        ("--set buffer_size=9", "set the algorithm to dqn"),
        ("--set steps=9 --steps 9", "both given"),
        ("--set out=here", "neither a rule nor a key"),
        ("--set opponent=gredy", "did you mean 'greedy'?"),
    ],
)
def test_a_wrong_setting_is_named_and_leaves_no_folder(fox, tmp_path, arguments, cause):
    status, _, said = fox("train", RACE, *arguments.split())
    assert status == 2
    assert cause in said
    assert not (tmp_path / "runs").exists()


def test_without_torch_the_learner_that_needs_none_is_offered_where_it_can_play(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        "importlib.util.find_spec", lambda name: None if name == "torch" else find(name)
    )
    with pytest.raises(FoxError, match=r"^--algorithm quick needs no torch, .*: pip install "):
        train(RACE)
    for rules, given in ((LIST, {}), ("outfoxed-memory", {}), ("outfoxed", {"partner": "random"})):
        with pytest.raises(FoxError, match="needs torch") as refusal:
            train(rules, **given)
        assert "quick" not in str(refusal.value)


def test_a_run_says_what_it_ignores_and_what_is_done_already(fox):
    brief = [
        "--steps",
        1,
        "--set",
        "evaluations=1",
        "--set",
        "curve_games=2",
        "--set",
        "final_games=2",
    ]
    command = "train", "fleeting-foxes-mini", "--algorithm", "quick", *brief, "--out", "run"
    assert "quick runs on the CPU, and not on cuda" in fox(*command, "--device", "cuda")[2]
    assert "opponent" not in read_facts(Path("run")).changed_keys
    assert "run had finished already" in fox("train", "--resume", "run")[1]

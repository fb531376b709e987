import json

import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from fox_envs import FoxError, load_rules, preset_names
from fox_train import evaluate, load_recipe, train

TINY = {"envs": 16, "batch_size": 256, "steps": 2048, "curve_games": 200, "final_games": 400}


@pytest.mark.parametrize(
    ("preset", "baseline", "margin"),
    # Perfect play is 12.7 and 10.3 points ahead. The margins are over ten standard errors.
    [("outfoxed-mini", "detective", 0.05), ("fleeting-foxes-mini", "greedy", 0.05)],
)
@pytest.mark.slow
def test_a_short_run_beats_the_baseline(tmp_path, preset, baseline, margin):
    run = train(
        preset,
        steps=150_000,
        envs=128,
        batch_size=512,
        final_games=20_000,
        evaluations=1,
        out=tmp_path,
    )
    lead = run.evaluation.differences[0]
    assert lead.versus == baseline
    assert lead.difference > margin


def test_the_command_fills_a_run_folder(fox, tmp_path):
    (tmp_path / "tiny.yaml").write_text(json.dumps(TINY))
    status, out, _ = fox("train", "fleeting-foxes-mini", "--config", "tiny.yaml", "--seed", 5)
    folder = tmp_path / "runs" / "fleeting-foxes-mini-1"
    rules = load_rules(folder / "rules.yaml")
    facts, curve = (json.loads((folder / name).read_text()) for name in ("run.json", "curve.json"))

    assert status == 0
    assert rules == load_rules("fleeting-foxes-mini")
    expected = load_recipe(rules, TINY, seed=5, opponent="greedy")
    assert load_recipe(rules, folder / "recipe.yaml") == expected
    assert (facts["version"], facts["seed"], facts["steps"]) == (1, 5, 2048)
    assert {"fox-envs", "torch", "sb3-contrib"} <= set(facts["versions"])
    assert len(set(facts["derived_seeds"].values())) == 3
    assert [point["steps"] for point in curve["points"]] == [0, 512, 1024, 1536, 2048]
    assert {"greedy", "random"} <= set(curve["baselines"])
    assert Image.open(folder / "curve.png").width > 500

    logged = EventAccumulator(str(folder / "tensorboard")).Reload()
    rates = [point["win_rate"] for point in curve["points"]]
    assert [event.value for event in logged.Scalars("eval/win_rate")] == pytest.approx(rates)
    assert logged.Scalars("train/loss")

    (again,) = evaluate(rules, folder, games=400, seed=facts["derived_seeds"]["final"]).results
    assert again.wins == facts["evaluation"]["results"][0]["wins"]
    assert all(text in out for text in (f"{again.win_rate:.2%}", "greedy", "random"))


def test_a_seed_gives_one_run_and_no_run_is_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [train("outfoxed-mini", TINY, seed=seed, steps=512) for seed in (0, 0, 1)]
    weights = [(run.folder / "agent.safetensors").read_bytes() for run in runs]
    assert [run.folder.name for run in runs] == [f"outfoxed-mini-{number}" for number in (1, 2, 3)]
    assert weights[0] == weights[1] != weights[2]
    with pytest.raises(FoxError, match="never overwrites"):
        train("outfoxed-mini", TINY, seed=1, out=runs[0].folder)
    assert (runs[0].folder / "agent.safetensors").read_bytes() == weights[0]


@pytest.mark.parametrize("preset", preset_names())
def test_every_preset_has_a_recipe_within_fifteen_million_steps(preset):
    recipe = load_recipe(preset)
    assert 0 < recipe.rollouts * recipe.rollout <= 15_000_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("learning_rat: 1", "did you mean 'learning_rate'"),
        ("gamma: 2", "gamma: should be less than or equal to 1"),
        ("batch_size: 1000", "should divide"),
        ("net_arch: [64, wide]", "net_arch, entry 2"),
        ("version: 2", "upgrade"),
        ("opponent: os:getcwd", "may not name code"),
        ("opponent: nobody", "agent named 'nobody'"),
    ],
)
def test_a_bad_recipe_is_named_and_leaves_no_folder(tmp_path, text, cause):
    (tmp_path / "recipe.yaml").write_text(text)
    with pytest.raises(FoxError, match=cause):
        train("fleeting-foxes", tmp_path / "recipe.yaml", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()

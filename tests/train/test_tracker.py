import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from fox_agents import load_weights
from fox_envs import FoxError
from fox_train import FoxVecEnv, Tracker, evaluate, resume, scores, train
from support.networks import random_network
from support.runs import BRIEF

RACE = "fleeting-foxes-mini"
FEW = {"curve_games": 100, "final_games": 200}


def tracked(out, steps=(0, 500, 1000), name="mine", **arguments):
    with Tracker(RACE, name, out=out, **FEW, **arguments) as run:
        for number, at in enumerate(steps):
            run.record(at, random_network(RACE, seed=number))
    return run


def curve_steps(folder):
    return [point["steps"] for point in json.loads((folder / "curve.json").read_text())["points"]]


def test_its_folder_is_like_ours_and_plays_the_same_games(tmp_path):
    ours = train(RACE, BRIEF["q-learning"], seed=3, evaluations=1, out=tmp_path / "ours")
    with Tracker(RACE, "mine", out=tmp_path / "mine", seed=3, **FEW) as run:
        run.record(0, "random")
        run.log(512, {"train/loss": np.float32(0.25)})
        point = run.record(1024, ours.agent)

    names = [{path.name for path in each.folder.iterdir()} - {".lock"} for each in (ours, run)]
    assert names[0] ^ names[1] == {"checkpoint.safetensors"}
    theirs = json.loads((ours.folder / "curve.json").read_text())
    assert point.win_rate == theirs["points"][-1]["win_rate"]
    assert [each.wins for each in run.evaluation.results] == [
        each.wins for each in ours.evaluation.results
    ]
    logged = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    assert [event.step for event in logged.Scalars("eval/win_rate")] == [0, 1024]
    assert [event.value for event in logged.Scalars("train/loss")] == [0.25]
    assert load_weights(run.folder).identity == ours.agent.identity


def test_it_is_one_more_method(fox):
    train(RACE, BRIEF["q-learning"], evaluations=1, out="runs/ours")
    name, settings = "<b>$mine$</b>", {"rate": 1e-3, "layers": (8, 8), "net": np.tanh}
    runs = [
        tracked(f"runs/{seed}", steps, name, seed=seed, settings=settings | {"seed": seed})
        for seed, steps in enumerate([(0, 503, 1001), (0, 470, 1012)])
    ]
    tracked("runs/other", name=name, settings=settings | {"rate": 1})
    rates = [[run.evaluation.results[0].win_rate] for run in runs]
    found = scores("runs").by_method
    assert list(found) == [f"{name}, rate 0.001", f"{name}, rate 1", "q-learning"]
    assert found[f"{name}, rate 0.001"].tolist() == rates
    page = fox("report", "runs", "--games", 100)[1]
    assert rf"| \<b\>\$mine\$\</b\>, rate 0.001 | {np.mean(rates):.2%} |" in page
    assert fox("plot", "runs", "--out", "all.svg")[0] == 0
    assert "rate 0.001 (mean of" in Path("all.svg").read_text(encoding="utf-8")


def test_after_an_error_the_curve_stays_and_the_run_is_unfinished(tmp_path):
    with pytest.raises(FoxError, match="steps should be at least 501"):
        tracked(tmp_path, steps=(0, 500, 500))
    assert curve_steps(tmp_path) == [0, 500]
    with pytest.raises(FoxError, match="none of these runs has finished"):
        scores(tmp_path)
    with pytest.raises(FoxError, match="only its own loop"):
        resume(tmp_path)
    with pytest.raises(FoxError, match=r"choose a new folder$"):
        tracked(tmp_path)


def test_an_agent_that_is_code_leaves_no_earlier_weights_in_its_place(tmp_path):
    with Tracker(RACE, "mine", out=tmp_path, **FEW) as run:
        run.record(0, random_network(RACE))
        run.record(1, lambda observation, mask: mask.argmax())
    assert [path.name for path in tmp_path.rglob("*.safetensors")] == ["step-0.safetensors"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"name": "DQN"}, "one of our algorithms"),
        ({"name": " "}, "1 to 80 characters"),
        ({"seed": -1}, "seed"),
        ({"settings": {(1, 2): 3}}, "plain values"),
        ({"settings": {"many": [0] * 30_000}}, "more than 20,000 values"),
        ({"steps": ()}, "no agent was recorded"),
    ],
)
def test_a_mistake_is_named(tmp_path, arguments, cause):
    with pytest.raises(FoxError, match=cause):
        tracked(tmp_path, **arguments)


def test_it_works_only_in_its_block():
    with pytest.raises(FoxError, match="inside its block"):
        Tracker(RACE, "mine").record(0, "greedy")


@pytest.mark.parametrize("wrap", [lambda env: env, VecNormalize], ids=["plain", "normalised"])
def test_as_a_callback_it_records_a_model_between_its_updates(tmp_path, wrap):
    model = MaskablePPO("MlpPolicy", wrap(FoxVecEnv(RACE, 8)), n_steps=8, seed=0)
    with Tracker(RACE, "stock", out=tmp_path, **FEW) as run:
        model.learn(300, callback=run.callback(every=128))
        model.learn(64, callback=run.callback(every=128))
    assert curve_steps(tmp_path) == [0, 128, 256, 320, 384]
    live, stored = evaluate(RACE, [model, tmp_path], games=200).results
    assert stored.wins == pytest.approx(live.wins, abs=1)  # a near tie may round either way
    assert EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/loss")


def test_it_needs_no_torch(tmp_path):
    program = (
        "import sys; sys.modules['torch'] = sys.modules['tensorboard'] = None; import fox_train\n"
        f"with fox_train.Tracker({RACE!r}, 'mine', **{FEW}) as run:\n"
        "    run.record(0, 'greedy')\n"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert list(tmp_path.glob("runs/*/tensorboard/events*"))


def test_a_name_with_an_underscore_is_in_the_legend(fox, tmp_path):
    tracked("run", [0], "_private")
    fox("plot", "run", "--out", "plot.svg")
    assert "_private" in (tmp_path / "plot.svg").read_text()

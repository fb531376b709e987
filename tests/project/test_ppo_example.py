"""The single-file PPO learns, and what it leaves needs no torch."""

import ast
import json
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

import fox_envs
import fox_train

EXAMPLE = Path(__file__).parents[2] / "examples" / "ppo.py"
GAMES, STEPS = 16, 150
# Logits this close may swap places under another processor's rounding.
NEAR_TIE = 1e-4

WITHOUT_TORCH = """
import json, sys
sys.modules["torch"] = None
import gymnasium as gym, numpy as np
from fox_agents import load_weights
from fox_envs import Decisions

folder, env_id, games, steps = sys.argv[1:3] + [int(each) for each in sys.argv[3:]]
agent = load_weights(folder)
envs = [gym.make(env_id, rules=agent.rules) for _ in range(games)]
for seed, env in enumerate(envs):
    env.reset(seed=seed)
blank, played = agent.initial_memory(agent.rules), []
memory = None if blank is None else np.stack([blank] * games)
for _ in range(steps):
    decisions = Decisions.of([env.unwrapped.get_state() for env in envs])
    decisions.memory = memory
    logits, actions = agent.logits(decisions).tolist(), agent.act(decisions).tolist()
    played.append([logits, actions])
    for row, env in enumerate(envs):
        if any(env.step(actions[row])[2:4]):
            env.reset()
            if blank is not None:
                memory[row] = blank
print(json.dumps(played))
"""


def trained(folder, monkeypatch, arguments):
    """The module, and its closing comparison on fewer games than usual."""
    runs, tracker = [], fox_train.Tracker

    def brief(*given, **named):
        runs.append(tracker(*given, **named, curve_games=200, final_games=4000))
        return runs[0]

    monkeypatch.setattr(fox_train, "Tracker", brief)
    module = runpy.run_path(str(EXAMPLE))["main"](["--out", str(folder), *arguments.split()])
    return module, runs[0].evaluation


@torch.no_grad()
def assert_its_file_plays_the_same_games(module, folder, env_id, rules):
    command = [sys.executable, "-c", WITHOUT_TORCH, folder, env_id, str(GAMES), str(STEPS)]
    played = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    envs = gym.make_vec(env_id, GAMES, rules=rules, autoreset_mode="SameStep", illegal="raise")
    (seen, infos), state, finished = envs.reset(seed=range(GAMES)), None, 0
    for theirs, actions in played:
        logits, _, state = module(torch.tensor(seen), state)
        logits = np.where(infos["action_mask"], logits, -np.inf)
        np.testing.assert_allclose(theirs, logits, rtol=0, atol=NEAR_TIE)
        assert (logits[range(GAMES), actions] >= logits.max(axis=1) - NEAR_TIE).all()
        seen, _, terminated, truncated, infos = envs.step(np.array(actions))
        finished += terminated.sum()
        if state is not None:
            state[terminated | truncated] = 0
    assert finished >= GAMES


@pytest.mark.slow
def test_a_short_run_beats_greedy(tmp_path, monkeypatch):
    module, evaluation = trained(tmp_path, monkeypatch, "--steps 400000 --evaluations 2")
    mine, greedy, *_ = evaluation.results
    # The standard error of each is under 1 point.
    assert mine.win_rate > max(greedy.win_rate, 0.5) + 0.05
    assert len(list((tmp_path / "past").glob("step-*.onnx"))) == 2
    duel = "fox/FleetingFoxes-v0", "fleeting-foxes-duel"
    assert_its_file_plays_the_same_games(module, tmp_path, *duel)


@pytest.mark.slow
def test_the_gru_keeps_its_state_without_torch(tmp_path, monkeypatch):
    arguments = "--rules outfoxed-memory --gru 16 --num-envs 64 --steps 20000 --evaluations 1"
    module, _ = trained(tmp_path, monkeypatch, arguments)
    assert_its_file_plays_the_same_games(module, tmp_path, "fox/Outfoxed-v0", "outfoxed-memory")


@torch.no_grad()
def test_learning_replays_what_was_played():
    torch.manual_seed(0)
    agent = runpy.run_path(str(EXAMPLE))["Agent"](5, 3, gru=4)
    observations, ended, first = torch.rand(9, 6, 5), torch.rand(9, 6) < 0.3, torch.rand(6, 4)
    state = first
    for step, replayed in enumerate(zip(*agent.replay(observations, first, ended), strict=True)):
        *outputs, state = agent(observations[step], state)
        torch.testing.assert_close(replayed, outputs)
        state[ended[step]] = 0


def test_it_needs_five_lines_of_ours_and_only_public_names():
    source = EXAMPLE.read_text(encoding="utf-8")
    public = {"fox_envs": fox_envs.__all__, "fox_train": fox_train.__all__, "run": None}
    uses = [
        each
        for each in ast.walk(ast.parse(source))
        if isinstance(each, ast.Attribute) and getattr(each.value, "id", None) in public
    ]
    assert "from fox_" not in source
    assert 0 < len({each.lineno for each in uses}) <= 5
    assert all(each.attr in (public[each.value.id] or [each.attr]) for each in uses)

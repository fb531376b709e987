"""The single-file AlphaZero and self-play PPO learn, through public names."""

import ast
import functools
import importlib
import re
from pathlib import Path
from unittest.mock import MagicMock

import pytest
import torch

import fox_agents
import fox_envs
import fox_train

EXAMPLES = Path(__file__).parents[2] / "examples"
RACE, CASE = "fleeting-foxes-mini", "outfoxed-mini"


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    brief = functools.partial(fox_train.Tracker, curve_games=200, final_games=1000)
    monkeypatch.setattr(fox_train, "Tracker", brief)
    return importlib.import_module


@pytest.fixture
def untracked(example, monkeypatch):
    """Spares the seconds that an export to ONNX takes."""
    monkeypatch.setattr(fox_train, "Tracker", MagicMock())
    return example


class Favourite(fox_envs.Policy):
    def __init__(self, module):
        self.module = module

    @torch.no_grad()
    def probabilities(self, decisions):
        seen, legal = torch.tensor(decisions.observations), torch.tensor(decisions.masks == 1)
        return self.certainly(self.module(seen, legal)[0].argmax(dim=1).numpy(), decisions)


@pytest.mark.slow
def test_alphazero_nears_the_equilibrium_and_says_how_near(example, tmp_path, capsys):
    arguments = "--steps 120000 --num-envs 1024 --num-minibatches 4 --evaluations 1"
    example("alphazero").main(["--out", str(tmp_path), *arguments.split()])
    printed = capsys.readouterr().out
    wins, regret, exploitability = (
        float(re.search(rf"{word} ([\d.]+)", printed.partition("Exactly")[2])[1])
        for word in ("wins", "regret", "exploitability")
    )
    assert wins + regret == pytest.approx(54.433, abs=0.002)
    # Those of greedy are 10 and 14 points.
    assert 0 < regret < 3
    assert 0 < exploitability < 4


@pytest.mark.slow
def test_alphazero_learns_for_a_team_without_a_solver(untracked, monkeypatch):
    monkeypatch.delattr(fox_agents, "solve")
    arguments = f"--rules {CASE} --steps 60000 --num-envs 512 --num-minibatches 2 --no-exact"
    agent = untracked("alphazero").main(arguments.split())
    # Random play wins 25%, and detective 44%.
    assert fox_agents.exact_value(CASE, Favourite(agent)).value > 0.46


@pytest.mark.slow
def test_self_play_ppo_beats_greedy_from_both_seats(example, tmp_path, capsys):
    arguments = f"--rules {RACE} --steps 300000 --num-envs 256 --num-minibatches 4 --evaluations 1"
    agent = example("self_play_ppo").main(["--out", str(tmp_path), *arguments.split()])
    assert "greedy" in capsys.readouterr().out
    mine, greedy = (fox_agents.exact_value(RACE, each) for each in (Favourite(agent), "greedy"))
    assert all(a > b + 0.01 for a, b in zip(mine.by_seat, greedy.by_seat, strict=True))


@pytest.mark.slow
def test_self_play_ppo_learns_for_a_team(untracked):
    agent = untracked("self_play_ppo").main(
        f"--rules {CASE} --steps 250000 --num-envs 256 --num-minibatches 4".split()
    )
    # Random play wins 25%, and detective 44%.
    assert fox_agents.exact_value(CASE, Favourite(agent)).value > 0.46


def test_a_return_follows_its_own_seat_and_stops_with_the_game(example):
    # Seats 0, 1 and 1 move and seat 0 wins; then seat 0 opens the next game.
    seats, ended = torch.tensor([[0], [1], [1], [0]]), torch.tensor([[0], [0], [1], [0]]) == 1
    values = torch.tensor([[[0.1, 9]], [[9, 0.2]], [[9, 0.4]], [[0.3, 9]]])
    payoffs, ahead = torch.zeros(4, 1, 2), torch.tensor([[0.7, -0.7]])
    payoffs[2] = torch.tensor([1, -1])
    returns = example("self_play_ppo").lambda_returns(values, seats, ended, payoffs, ahead, 0.75)
    expected = [[1, 0.25 * 0.2 + 0.75 * -0.65], [1, 0.25 * 0.4 - 0.75], [1, -1], [0.7, -0.7]]
    torch.testing.assert_close(returns[:, 0], torch.tensor(expected))


def test_values_are_turned_from_the_viewer_to_the_seats(example):
    turned = example("self_play_ppo").by_seat(torch.tensor([[7, 8, 9]] * 2), torch.tensor([0, 1]))
    assert turned.tolist() == [[7, 8, 9], [9, 7, 8]]


@torch.no_grad()
def test_a_truncated_game_is_worth_its_final_observation(untracked, monkeypatch, tmp_path):
    ppo, steps = untracked("self_play_ppo"), []
    (rules := tmp_path / "short.yaml").write_text("game: fleeting-foxes\nmax_turns: 2\n")

    class Noted(fox_envs.MultiAgentVectorEnv):
        def step(self, actions):
            steps.append(super().step(actions))
            return steps[-1]

    monkeypatch.setattr(fox_envs, "MultiAgentVectorEnv", Noted)
    monkeypatch.setattr(ppo, "lambda_returns", spy := MagicMock(wraps=ppo.lambda_returns))
    arguments = "--steps 1 --num-envs 16 --num-steps 6 --learning-rate 0"
    with torch.enable_grad():
        agent = ppo.main(["--rules", str(rules), *arguments.split()])

    last, payoffs = steps[-1], spy.call_args.args[3][-1]
    assert last.truncated.any()
    for row in last.truncated.nonzero()[0]:
        _, values = agent(torch.tensor(last.final_observations[row]), torch.ones(4, dtype=bool))
        torch.testing.assert_close(payoffs[row], values.roll(int(last.final_seats[row])))


@pytest.mark.parametrize("name", ["alphazero", "self_play_ppo"])
def test_it_uses_only_public_names(name):
    source = (EXAMPLES / f"{name}.py").read_text(encoding="utf-8")
    public = {each.__name__: each.__all__ for each in (fox_envs, fox_agents, fox_train)}
    uses = [
        (each.value.id, each.attr)
        for each in ast.walk(ast.parse(source))
        if isinstance(each, ast.Attribute) and getattr(each.value, "id", None) in public
    ]
    assert "from fox_" not in source
    assert uses
    assert [use for use in uses if use[1] not in public[use[0]]] == []

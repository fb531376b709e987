import numpy as np
import pytest
import torch
from gymnasium import spaces

from fox_agents import TooLargeError, exact_value, solve
from fox_agents.registry import load_task
from fox_agents.trained.move_features import Moves
from fox_agents.trained.move_scorer import move_features
from fox_envs import FoxError, load_rules
from fox_train import evaluate, load_recipe, to_model, train
from fox_train.learners.strong_ppo.learner import StrongPPOLearner
from fox_train.learners.strong_ppo.scoring_policy import ScoringBuffer
from support.runs import BRIEF

QUIET = {"evaluations": 1, "curve_games": 12, "final_games": 12}
SETTINGS = BRIEF["strong-ppo"] | QUIET


def after_a_rollout(rules):
    learner = StrongPPOLearner(load_task(rules), load_recipe(rules, SETTINGS, learning_rate=0.1), 0)
    learner.learn(0)
    return learner, next(learner.model.rollout_buffer.get(128))


def in_plain_torch(policy, moves, batch):
    """The logits and values of all actions."""
    legal = batch.action_masks != 0
    features = np.hstack([moves.shared[legal.nonzero()[:, 0]], moves.own]).astype(np.int64)
    values = policy.table[torch.tensor(features)].sum(dim=1) + policy.bias
    for linear in policy.linears:
        values = linear(values.relu())
    logits, worth = values.T
    worth = worth + (worth.tanh() - worth).detach()
    nothing = torch.zeros(legal.shape)
    logits = (nothing - 1e9).masked_scatter(legal, logits + torch.tensor(moves.prior))
    return logits, nothing.masked_scatter(legal, worth)


@pytest.mark.parametrize("preset", ["outfoxed-known-deck", "fleeting-foxes-duel"])
def test_the_policy_and_its_gradients_are_those_of_plain_torch(preset):
    learner, batch = after_a_rollout(rules := load_rules(preset))
    policy, actions = learner.model.policy, batch.actions.long().flatten()
    moves = Moves(move_features(rules), batch.observations.numpy(), batch.action_masks.numpy())
    logits, worth = in_plain_torch(policy, moves, batch)
    chances = torch.distributions.Categorical(logits=logits)
    plain = worth[range(128), actions], chances.log_prob(actions), chances.entropy()
    ours = policy.evaluate_actions(batch.observations, actions, batch.action_masks)
    slopes = tuple(torch.randn(3, 128, generator=torch.Generator().manual_seed(0)))
    close = {"atol": 1e-3, "rtol": 1e-3}
    torch.testing.assert_close(ours, plain, **close)
    gradients = [
        torch.autograd.grad(each, [*policy.parameters()], slopes) for each in (ours, plain)
    ]
    torch.testing.assert_close(*gradients, **close)

    drawn, (means, taken), _ = policy(batch.observations, action_masks=batch.action_masks)
    torch.testing.assert_close(means, (chances.probs * worth).sum(dim=1), **close)
    torch.testing.assert_close(taken, worth[range(128), drawn], **close)
    stored = torch.tensor(learner.agent().logits(moves))
    torch.testing.assert_close(stored, logits[batch.action_masks != 0], **close)


def test_returns_and_advantages_are_as_documented():
    shapes = spaces.Box(0, 1, (1,)), spaces.Discrete(2)
    buffer = ScoringBuffer(3, *shapes, "cpu", gae_lambda=0.5, gamma=1, luck_share=0.25)
    # A game of two steps is won, and the next is cut off by the end of the rollout.
    for reward, starts, mean, taken in (0, 1, 0.1, 0.2), (1, 0, 0.4, 0.6), (0, 1, 0, -0.2):
        step = np.zeros(1), np.zeros(1), np.array([reward]), np.array([starts])
        buffer.add(*step, torch.tensor([[mean], [taken]]), torch.zeros(1))
    buffer.compute_returns_and_advantage(torch.tensor([0.2]), np.array([False]))
    assert buffer.returns.ravel() == pytest.approx([0.4 + 0.5 * (1 - 0.6), 1, 0.2])
    assert buffer.advantages.ravel() == pytest.approx([0.1 + 0.1, 0.2 + 0.1, -0.2 + 0.1])


def test_a_truncated_game_returns_nothing():
    learner, _ = after_a_rollout(load_rules("fleeting-foxes", max_turns=1))
    buffer = learner.model.rollout_buffer
    returns = buffer.returns.reshape(16, 8).T[:-1]
    assert buffer.episode_starts[1:].any()
    assert not returns[buffer.episode_starts[1:] == 1].any()


@pytest.mark.parametrize(
    ("rules", "changes", "error", "advice"),
    [
        ("race-tracks:train:5", {"observe_rules": False}, FoxError, "observe_rules"),
        ("outfoxed", {"memory": True}, FoxError, "set the algorithm to maskable-ppo"),
        ("outfoxed", {"ent_coef": "lin_0.1"}, FoxError, "falls evenly to 0 already"),
        ("outfoxed", {"net_arch": []}, FoxError, "net_arch"),
        (
            "outfoxed",
            {"n_steps": 1 << 18, "batch_size": 1 << 22, "net_arch": [4096]},
            TooLargeError,
            "batch_size is too large",
        ),
    ],
)
def test_what_it_cannot_train_leaves_no_folder(tmp_path, rules, changes, error, advice):
    with pytest.raises(error, match=advice):
        train(rules, out=tmp_path / "run", **SETTINGS | changes)
    assert not (tmp_path / "run").exists()


def test_its_agent_goes_on_learning_only_in_its_own_shape(tmp_path):
    agent = train("outfoxed-mini", SETTINGS, net_arch=[4], out=tmp_path / "first").agent
    with pytest.raises(FoxError, match=r"set net_arch: \[4\]"):
        train("outfoxed-mini", SETTINGS, warm_start=agent, out=tmp_path / "second")
    with pytest.raises(FoxError, match="with an MlpPolicy"):
        to_model(agent)


@pytest.mark.slow
def test_a_short_run_comes_close_to_perfect_play(tmp_path):
    race = "fleeting-foxes-mini"
    agent = train(race, "strong-ppo", steps=400_000, out=tmp_path, **QUIET).agent
    assert exact_value(race, agent).value > solve(race).value - 0.03


@pytest.mark.slow
def test_it_does_not_settle_for_an_early_guess(tmp_path):
    rules = "outfoxed-known-deck"
    agent = train(rules, "strong-ppo", steps=500_000, out=tmp_path, **QUIET).agent
    # Guessing at once wins 6%, and after two clues about 20%.
    assert evaluate(rules, agent, games=1000, regret=False).results[0].win_rate > 0.7

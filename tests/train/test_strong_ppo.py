import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO

from fox_agents import TooLargeError, exact_value, load_agent, solve
from fox_agents.registry import load_task
from fox_agents.trained.move_features import Moves
from fox_agents.trained.move_scorer import MoveScorer, move_features
from fox_envs import Decisions, FoxError, load_rules
from fox_train import evaluate, load_recipe, to_model, train
from fox_train.learners.strong_ppo.first_layers import CodedLayer
from fox_train.learners.strong_ppo.learner import StrongPPOLearner
from fox_train.learners.strong_ppo.scoring_policy import ScoringBuffer
from support.positions import visited
from support.runs import BRIEF
from support.trained import layers

QUIET = {"evaluations": 1, "curve_games": 12, "final_games": 12}
SETTINGS = BRIEF["strong-ppo"] | QUIET
MEMORY = "outfoxed-memory"


def learner_for(rules, **changes):
    recipe = load_recipe(rules, SETTINGS, learning_rate=0.1, **changes)
    return StrongPPOLearner(load_task(rules), recipe, 0)


class InPlainTorch(torch.nn.Module):
    """The same network, for autograd and the stock update. A row's observation is its number."""

    set_training_mode = torch.nn.Module.train

    def __init__(self, network, moves, detaches):
        super().__init__()
        self.weights = torch.nn.ParameterList(map(torch.tensor, network.weights))
        self.optimizer = torch.optim.SGD(self.parameters(), lr=0)
        self._first, self._moves, self._detaches = network.first, moves, detaches

    def evaluate_actions(self, rows, actions, action_masks):
        moves, (table, *rest, to_logit, to_value) = self._moves, self.weights
        if isinstance(self._first, CodedLayer):
            features, mixing = self._first.features, rest.pop(0)
            codes = (table * torch.tensor(features.shares)[:, None])[features.traits.astype(int)]
            groups = mixing[:-1].chunk(features.groups)
            table = torch.vstack([*(codes.sum(dim=1) @ each for each in groups), mixing[-1]])
        row = np.repeat(np.arange(moves.rows), np.diff(moves.starts).astype(int))
        chosen = np.hstack([moves.shared[row], moves.own]).astype(int)
        hidden = (table[chosen].sum(dim=1) + table[-1]).relu()
        for matrix in rest:
            hidden = (hidden @ matrix[:-1] + matrix[-1]).relu()
        worth = hidden @ to_value[:-1, 0] + to_value[-1]
        logits = (hidden.detach() if self._detaches else hidden) @ to_logit[:-1, 0] + to_logit[-1]
        at = torch.tensor(row), torch.tensor(moves.actions[:-1].astype(int))
        nothing = torch.zeros(moves.rows, action_masks.shape[1])
        logits = (nothing - 1e9).index_put(at, logits + torch.tensor(moves.prior))
        worth = nothing.index_put(at, worth + (worth.tanh() - worth).detach())
        rows = rows[:, 0].long()
        chances = torch.distributions.Categorical(logits=logits[rows])
        shares = (4 / torch.tensor(np.bincount(row))[rows]).clamp(max=1)
        return worth[rows, actions], chances.log_prob(actions), shares * chances.entropy()


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("outfoxed-known-deck", {"net_arch": [40, 8, 4]}),
        ("outfoxed-mini", {"net_arch": [8], "detach_policy": True}),
        ("fleeting-foxes-duel", {"net_arch": [32, 8], "detach_policy": True}),
        ("fleeting-foxes", {"code_size": 32, "detach_policy": False}),
    ],
)
def test_the_gradients_are_those_of_the_stock_update(preset, changes, monkeypatch):
    monkeypatch.setattr("fox_train.learners.strong_ppo.scoring_policy._VALUES_AT_ONCE", 1024)
    learner = learner_for(preset, batch_size=128, n_epochs=4, max_grad_norm=1e9, **changes)
    for done in range(3):
        learner.learn(done)
    model, ours = learner.model, learner.model.policy
    model.n_epochs = 1
    moves = Moves.joined(ours.passes().rollout)
    plain = InPlainTorch(ours.network, moves, learner.recipe.detach_policy)
    monkeypatch.setattr(ours.network, "step", lambda *_: None)
    model.train()
    figures = dict(model.logger.name_to_value)
    assert figures["train/clip_fraction"] > 0

    model.policy, model.rollout_buffer.observations[..., 0] = plain, np.arange(128).reshape(8, 16)
    MaskablePPO.train(model)
    figures["train/n_updates"] += 1
    assert figures == pytest.approx(dict(model.logger.name_to_value), rel=1e-3, abs=1e-4)
    for found, each in zip(ours.network.gradients(), plain.weights, strict=True):
        np.testing.assert_allclose(found, each.grad, atol=1e-3 * each.grad.abs().max() + 1e-6)


@pytest.mark.parametrize("warm", [False, True])
@pytest.mark.parametrize(
    "rules", ["outfoxed", "fleeting-foxes-long", load_rules("fleeting-foxes", players=3)]
)
def test_the_stored_agent_has_the_chances_and_values_that_it_learnt_with(rules, warm):
    first, learner = learner_for(rules), learner_for(rules)
    if warm:
        first.warm_start(MoveScorer(rules, layers(move_features(rules).size, 8, 8, 2)))
    first.learn(0)
    learner.restore(first.state())
    np.testing.assert_equal(learner.agent().tensors(), first.agent().tensors())
    decisions = Decisions.of(visited(rules, load_agent("random", rules), 3))
    seen = decisions.observations, decisions.masks
    luck = np.random.default_rng(0).random(len(decisions))
    actions, (means, taken), log_chances = learner.model.policy.passes().act(*seen, luck)

    agent, moves = learner.agent(), Moves(move_features(rules), *seen)
    (table, bias), *rest = agent.layers
    rows = decisions.masks.nonzero()[0]
    values = table.T[np.hstack([moves.shared[rows], moves.own])].sum(axis=1) + bias
    for weight, bias in rest:
        values = np.maximum(values, 0) @ weight.T + bias
    worth, chances = np.tanh(values[:, 1]), agent.preferences(decisions)[decisions.masks != 0]
    places = moves.places_of(actions)
    is_alike = (moves.own == moves.own[places][rows]).all(axis=1)
    if not move_features(rules).has_alike_moves:
        is_alike = np.arange(moves.count) == places[rows]
    np.testing.assert_allclose(np.exp(log_chances), np.bincount(rows, chances * is_alike), 1e-3)
    np.testing.assert_allclose(means, np.bincount(rows, chances * worth), atol=1e-4)
    np.testing.assert_allclose(taken, worth[places], atol=1e-4)


def test_an_agent_with_the_earlier_features_starts_a_run_as_itself():
    champion, learner = load_agent("champion", MEMORY), learner_for(MEMORY, net_arch=[64, 32])
    assert champion.layers[0].weight.shape[1] == move_features(MEMORY).earlier_size
    learner.warm_start(champion)
    then, now = evaluate(MEMORY, [champion, learner.agent()], games=100, regret=False).results
    assert then.outcomes == now.outcomes
    assert then.win_rate > 0.8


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
    learner = learner_for(load_rules("fleeting-foxes", max_turns=1))
    learner.learn(0)
    buffer = learner.model.rollout_buffer
    returns = buffer.returns[:-1]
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


@pytest.mark.parametrize("power", [1, 3])
def test_the_entropys_weight_falls_as_a_power_of_what_is_left(power):
    learner = learner_for("outfoxed-mini", ent_coef=0.5, ent_power=power)
    done = learner.recipe.rollouts // 2
    learner.learn(done)
    left = 1 - done / learner.recipe.rollouts
    assert 0 < left < 1
    assert learner.model.ent_coef == pytest.approx(0.5 * left**power)

import copy

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger

from fox_agents import Network, load_agent
from fox_envs import Decisions, FoxError
from fox_train import FoxVecEnv, evaluate, load_recipe, to_model, to_network
from fox_train.learners.maskable_ppo.lean_policy import LeanPolicy
from fox_train.learners.maskable_ppo.learner import make_model, settings
from support.networks import random_network
from support.positions import visited

RACE = "fleeting-foxes-mini"


@pytest.fixture(params=["outfoxed", "fleeting-foxes"])
def preset(request):
    return request.param


@pytest.fixture
def decisions(preset):
    baseline = load_agent("detective" if preset == "outfoxed" else "greedy", preset)
    return Decisions.of(visited(preset, baseline, games=4), seed=0)


@pytest.fixture
def stock_and_lean(preset):
    stock = to_model(random_network(preset), device="cpu").policy
    lean = LeanPolicy(stock.observation_space, stock.action_space, lambda _: 0, stock.net_arch)
    lean.load_state_dict(stock.state_dict())
    return stock, lean


def test_a_live_model_and_its_network_win_the_same_games(preset):
    model = MaskablePPO("MlpPolicy", FoxVecEnv(preset, 8), n_steps=16, seed=0).learn(128)
    live, copied = evaluate(preset, [model, to_network(model, preset)], games=200).results
    assert (live.agent, live.outcomes) == ("MaskablePPO", copied.outcomes)


def test_weights_go_back_into_a_model(preset, decisions):
    network = random_network(preset)
    model = to_model(network, device="cpu")
    actions, _ = model.predict(decisions.observations, None, None, True, decisions.masks)
    values = model.policy.predict_values(torch.tensor(decisions.observations))
    assert np.array_equal(actions, network.act(decisions))
    assert values.detach().numpy()[:, 0] == pytest.approx(
        network.values(decisions.observations), abs=1e-4
    )


def test_a_model_goes_on_without_discounting_and_takes_other_arguments():
    network = random_network(RACE)
    assert (to_model(network).gamma, to_model(network, gamma=0.9).gamma) == (1, 0.9)
    model = to_model(network, policy_kwargs={"optimizer_class": torch.optim.SGD})
    assert isinstance(model.policy.optimizer, torch.optim.SGD)


def test_a_network_with_memory_goes_on_in_any_environment():
    inputs = 2 * FoxVecEnv(RACE, 1).observation_space.shape[0]
    policy, value = ([(np.ones((outputs, inputs)), np.zeros(outputs))] for outputs in (4, 1))
    network = Network(RACE, policy, value, "relu", memory=True)
    for env in (gymnasium.make("fox/FleetingFoxes-v0", rules=RACE), to_model(network).env):
        assert to_network(to_model(network, env), RACE).identity == network.identity


@pytest.mark.parametrize(
    ("convert", "words"),
    [
        (lambda env: to_network(RecurrentPPO("MlpLstmPolicy", env), RACE), "RecurrentPPO has none"),
        (lambda env: to_network(DQN("MlpPolicy", env, buffer_size=8), RACE), "DQN has none"),
        (lambda env: to_network(torch.nn.Linear(2, 2), RACE), "to_onnx takes a torch module"),
        (lambda env: to_model("runs/mine"), "see load_weights"),
        (lambda env: to_model(random_network(RACE), 8), "env should be"),
        (lambda env: to_model(random_network(RACE), policy_kwargs={"net_arch": []}), "the layers"),
    ],
)
def test_what_cannot_be_converted_is_named(convert, words):
    with pytest.raises(FoxError, match=words):
        convert(FoxVecEnv(RACE, 1))


def test_the_lean_policy_has_the_stock_outputs_and_gradients(stock_and_lean, decisions):
    observations, masks = torch.tensor(decisions.observations), torch.tensor(decisions.masks)
    actions = torch.tensor(load_agent("random", decisions.rules).act(decisions))
    weights = torch.tensor(decisions.random, dtype=torch.float32)
    results = []
    for policy in stock_and_lean:
        outputs = policy.evaluate_actions(observations, actions, masks)
        sum((output.flatten() * weights).mean() for output in outputs).backward()
        results.append([*outputs, *(parameter.grad for parameter in policy.parameters())])
    torch.testing.assert_close(results[1], results[0], atol=1e-5, rtol=1e-4)


def test_the_lean_policy_samples_the_stock_distribution(stock_and_lean, decisions):
    stock, lean = stock_and_lean
    row = int(decisions.masks.sum(axis=1).argmax())
    observations = torch.tensor(decisions.observations[[row] * 10_000])
    masks = decisions.masks[[row] * 10_000]
    torch.manual_seed(0)
    with torch.no_grad():
        actions, _, log_chances = lean(observations, action_masks=masks)
        expected = stock.get_distribution(observations, masks)
    assert masks[0, actions].all()
    torch.testing.assert_close(log_chances, expected.log_prob(actions))
    shares = np.bincount(actions, minlength=masks.shape[1]) / 10_000
    # Four standard errors at the worst.
    assert shares == pytest.approx(expected.distribution.probs[0].numpy(), abs=0.02)


def test_an_update_has_the_stock_losses_and_weights(preset):
    recipe = load_recipe(preset, algorithm="maskable-ppo", envs=16, n_steps=16, batch_size=64)
    lean = make_model(recipe, FoxVecEnv(preset, 16), 0)
    network = {"net_arch": list(recipe.net_arch), "activation_fn": torch.nn.ReLU}
    stock = MaskablePPO("MlpPolicy", lean.env, policy_kwargs=network, **settings(recipe))
    stock.policy.load_state_dict(lean.policy.state_dict())
    before = [parameter.detach().clone() for parameter in lean.policy.parameters()]
    _, callback = lean._setup_learn(256, None)
    lean.collect_rollouts(lean.env, callback, lean.rollout_buffer, 16)
    for name, value in vars(lean.rollout_buffer).items():
        setattr(stock.rollout_buffer, name, copy.deepcopy(value))
    stock.rollout_buffer.action_masks = stock.rollout_buffer.action_masks.astype(np.float32)

    for model in (lean, stock):
        model.set_logger(Logger(None, []))
        np.random.seed(0)
        model.train()
    assert "train/policy_gradient_loss" in stock.logger.name_to_value
    assert lean.logger.name_to_value == pytest.approx(stock.logger.name_to_value, abs=1e-4)
    after = list(lean.policy.parameters())
    torch.testing.assert_close(after, list(stock.policy.parameters()), atol=1e-4, rtol=0)
    assert all((new - old).abs().max() > 1e-3 for new, old in zip(after, before, strict=True))


def test_the_lean_policy_refuses_masks_that_its_loops_cannot_follow(stock_and_lean, decisions):
    lean, observations = stock_and_lean[1], torch.tensor(decisions.observations)
    masks = decisions.masks.copy()
    with pytest.raises(FoxError, match="not in its mask"):
        lean.evaluate_actions(observations, torch.tensor(masks.argmin(axis=1)), masks)
    masks[-1] = 0
    with pytest.raises(FoxError, match="allows no action"):
        lean(observations, action_masks=masks)

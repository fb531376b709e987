import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN

from fox_agents import Network, load_agent
from fox_envs import Decisions, FoxError
from fox_train import FoxVecEnv, evaluate, to_model, to_network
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

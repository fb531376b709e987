"""A model that learnt without masks is scored as it plays in the environment, on every route."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecFrameStack

import fox_agents
from fox_agents import exact_value, load_weights, save_weights
from fox_envs import Decisions, FoxError, Policy, load_rules
from fox_envs.rule_sets import RuleSets
from fox_train import FoxVecEnv, Tracker, evaluate, to_model, to_network, to_onnx
from fox_train.evaluation.entrants import loaded
from support.networks import random_network

pytestmark = pytest.mark.filterwarnings("ignore:An illegal action")

RACE = "fleeting-foxes-mini"
IDS = {"fleeting-foxes": "fox/FleetingFoxes-v0", "outfoxed": "fox/Outfoxed-v0"}


def made(algorithm=PPO, rules=RACE, wrap=lambda env: env):
    """With weights so large that no near tie can round either way."""
    policy = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    sizes = {} if algorithm is DQN else {"n_steps": 8}
    sizes |= {} if algorithm in (DQN, A2C) else {"batch_size": 16, "n_epochs": 1}
    model = algorithm(policy, wrap(FoxVecEnv(rules, 2)), seed=0, device="cpu", **sizes)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.5)
    return model


def assert_plays_as_by_hand(agent, model, rules=RACE, games=12):
    """The environment gets the model's own action, and its twin the agent's."""
    rules = load_rules(rules)
    policy = loaded(agent, RuleSets([rules]))
    by_hand, twin = (
        gym.make(IDS[rules.game], rules=rules, illegal=mode) for mode in ("substitute", "raise")
    )
    replaced = 0
    for seed in range(games):
        (seen, _), state, is_over = by_hand.reset(seed=seed), None, False
        twin.reset(seed=seed)
        memory = None if (blank := policy.initial_memory(rules)) is None else blank[None].copy()
        while not is_over:
            decisions = Decisions.of([twin.unwrapped.get_state()])
            decisions.memory = memory
            action, state = model.predict(seen, state, deterministic=True)
            seen, _, is_over, _, info = by_hand.step(action)
            twin.step(policy.act(decisions)[0])
            assert twin.unwrapped.get_state().key() == by_hand.unwrapped.get_state().key()
            replaced += info["illegal_action"]
    assert replaced > 5


@pytest.mark.parametrize(
    ("algorithm", "rules"),
    [(PPO, RACE), (A2C, "outfoxed-mini"), (DQN, "outfoxed-memory"), (RecurrentPPO, RACE)],
)
def test_a_live_model(algorithm, rules):
    model = made(algorithm, rules)
    assert_plays_as_by_hand(model, model, rules)


def test_a_saved_model_its_network_and_that_network_as_a_model(tmp_path):
    model = made()
    model.save(tmp_path / "model")
    save_weights(to_network(model, RACE), tmp_path / "agent.safetensors")
    network = load_weights(tmp_path / "agent.safetensors")
    for agent in (network, to_model(network), PPO.load(tmp_path / "model", env=FoxVecEnv(RACE, 1))):
        assert_plays_as_by_hand(agent, model)


@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO, pytest.param(DQN, marks=pytest.mark.slow)])
def test_a_tracker_and_the_agents_in_its_folder(tmp_path, algorithm):
    model, run_folder = made(algorithm), tmp_path / "run"
    unmasked = {"use_masking": False} if algorithm is MaskablePPO else {}
    with Tracker(RACE, "mine", out=run_folder, curve_games=200, final_games=200) as run:
        model.learn(32, callback=run.callback(every=16), **unmasked)
    assert_plays_as_by_hand(run_folder, model)
    assert not any(load_weights(file).masked for file in (run_folder / "past").iterdir())
    model.save(tmp_path / "model")
    again = algorithm.load(tmp_path / "model", env=FoxVecEnv(RACE, 1), force_reset=False)
    live = evaluate(RACE, again, games=200, seed=run.evaluation.seed, regret=False)
    assert live.results[0].wins == run.evaluation.results[0].wins


def test_a_maskable_model_is_masked_only_if_it_learnt_so():
    model = made(MaskablePPO).learn(16, use_masking=False)
    assert_plays_as_by_hand(model, model)
    assert to_network(model.learn(16), RACE).masked


@pytest.mark.slow
def test_as_onnx(tmp_path):
    model = made(rules="outfoxed-mini")
    actor = torch.nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net)
    for given, masked in ((model, None), (actor, False)):
        to_onnx(given, "outfoxed-mini", tmp_path / "agent.onnx", masked=masked)
        assert_plays_as_by_hand(tmp_path / "agent.onnx", model, "outfoxed-mini")


def test_a_recurrent_state_lies_beside_stacked_frames():
    model = made(RecurrentPPO, wrap=lambda env: VecFrameStack(env, 2))
    rules = load_rules(RACE)
    policy = loaded(model, RuleSets([rules]))
    blank = policy.initial_memory(rules)
    seen, state, memory, dones = model.env.reset(), None, np.stack([blank] * 2), None
    for _ in range(20):
        decisions = Decisions.of(model.env.env_method("get_state"))
        decisions.memory = memory
        actions, state = model.predict(seen, state, dones, deterministic=True)
        assert (policy.act(decisions) == fox_agents.with_substitutes(actions, decisions)).all()
        assert memory[:, -256:] == pytest.approx(state[1][0], abs=1e-5)
        seen, _, dones, _ = model.env.step(actions)
        memory[dones] = blank


@pytest.mark.slow
@pytest.mark.parametrize("deterministic", [True, False])
def test_its_exact_value_is_what_it_wins_in_the_environment(deterministic):
    rules = "outfoxed-mini"
    network = random_network(rules, seed=3, masked=False, deterministic=deterministic)
    envs = gym.make_vec(IDS["outfoxed"], 4000, rules=rules)
    (seen, _), luck = envs.reset(seed=list(range(4000))), np.random.default_rng(0)
    rewards = np.zeros(4000)
    while not rewards.all():
        logits = network.logits(seen)
        noise = 0 if deterministic else luck.gumbel(size=logits.shape)
        seen, paid, *_ = envs.step((logits + noise).argmax(axis=1))
        rewards = np.where(rewards, rewards, paid)
    # Four standard errors.
    assert exact_value(rules, network).by_seat[0] == pytest.approx((rewards > 0).mean(), abs=0.032)


def test_a_draw_of_an_illegal_action_goes_to_its_substitute():
    env = gym.make(IDS["fleeting-foxes"], rules=RACE).unwrapped
    env.reset(seed=0)
    seen, *_ = env.step(0)
    network = random_network(RACE, masked=False, deterministic=False)
    first, second, *rest = torch.tensor(network.logits(seen[None])[0]).softmax(dim=0).tolist()
    (found,) = network.probabilities(Decisions.of([env.get_state()]))
    assert found == pytest.approx([0, first + second, *rest], abs=1e-6)


def test_the_advice_for_one_that_cannot_be_played_works():
    env = gym.make(IDS["fleeting-foxes"], rules=RACE)
    model = made()
    halving = gym.wrappers.TransformObservation(env, lambda seen: seen / 2, None)
    halved = PPO("MlpPolicy", halving, device="cpu")
    halved.policy.load_state_dict(model.policy.state_dict())
    with pytest.raises(FoxError, match=r"returns fox_agents.with_substitutes\(actions, decisions"):
        evaluate(RACE, halved)

    class Halving(Policy):
        def act(self, decisions):
            actions, _ = halved.predict(decisions.observations / 2, deterministic=True)
            return fox_agents.with_substitutes(actions, decisions)

    with torch.no_grad():
        model.policy.mlp_extractor.policy_net[0].weight /= 2
    assert_plays_as_by_hand(Halving(), model)


def test_under_a_list_of_rules_it_wins_what_the_first_free_fox_wins_for_it():
    def written_out(observation, mask):
        action, _ = model.predict(observation, deterministic=True)
        return action if mask[action] else mask.argmax()

    model = made(rules=(rules := [RACE, load_rules(RACE, hen_start=2)]))
    agents = [model, to_network(model, rules), written_out]
    live, copied, expected = evaluate(rules, agents, games=200, regret=False).results
    assert live.outcomes == copied.outcomes == expected.outcomes

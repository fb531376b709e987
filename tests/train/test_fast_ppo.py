import copy
import zipfile

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecEnvWrapper,
    VecFrameStack,
    VecMonitor,
    VecNormalize,
)
from torch import nn

from fox_agents.trained.legal_actions import LegalActions
from fox_envs import FoxError, ObserveMask
from fox_train import FastMaskablePPO, FoxVecEnv, evaluate, to_network
from fox_train.sb3.infos import Report
from fox_train.sb3.lean_buffer import LeanBuffer
from fox_train.sb3.mlp_passes import NumpyPasses, TorchPasses, mlp_passes
from fox_train.sb3.optimisers import CompiledAdam
from fox_train.sb3.passes import Passes
from fox_train.sb3.wrappers import Remembering

RACE, CASE = "fleeting-foxes-mini", "outfoxed-mini"
SMALL = {"n_steps": 16, "batch_size": 48, "n_epochs": 2, "seed": 0, "device": "cpu"}
COLUMNS = ["observations", "action_masks", "actions", "rewards", "episode_starts"]
COLUMNS += ["values", "log_probs", "advantages", "returns"]


def games(rules=RACE, **changes):
    return FoxVecEnv(rules, 8, illegal="raise", **changes)


def pair(make_env, **arguments):
    """A fast and a stock model with the same weights and games, and a policy far from uniform."""
    models = [
        kind("MlpPolicy", make_env(), **copy.deepcopy(SMALL | arguments))
        for kind in (FastMaskablePPO, MaskablePPO)
    ]
    for model in models:
        model.set_logger(Logger(None, []))
        model.policy.action_net.weight.data *= 100
    return models


def collect(model, callback=None, use_masking=True):
    _, callback = model._setup_learn(1, callback, reset_num_timesteps=False)
    assert model.collect_rollouts(model.env, callback, model.rollout_buffer, 16, use_masking)
    return model.rollout_buffer


def collect_alike(fast, stock, monkeypatch, **arguments):
    """The stock loop, made to draw the actions that the fast one drew."""
    ours = collect(fast, **arguments)
    drawn = iter(torch.tensor(ours.actions[..., 0]))
    monkeypatch.setattr(type(stock.policy.action_dist), "sample", lambda _: next(drawn))
    return ours, collect(stock, **arguments)


class FewerMoves(VecEnvWrapper):
    """Changes masks and infos, as a user's wrapper may."""

    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        *step, infos = self.venv.step_wait()
        for info in infos:
            info["TimeLimit.truncated"] = False
        return *step, infos

    def env_method(self, name, *_, **__):
        masks = np.array(self.venv.env_method(name))
        masks[masks.sum(axis=1) > 1, 0] = 0
        return list(masks)


ENVS = {
    "race": lambda: games(max_turns=3),
    "outfoxed": lambda: games(CASE, max_turns=2),
    "list": lambda: games("race-tracks:train:3", max_turns=3),
    "remembering": lambda: Remembering(games(max_turns=3)),
    "sb3": lambda: VecNormalize(VecFrameStack(VecMonitor(games(max_turns=3)), 2)),
    "own": lambda: FewerMoves(games(max_turns=3)),
    "gymnasium": lambda: DummyVecEnv(
        [lambda: gymnasium.make("fox/FleetingFoxes-v0", rules=RACE, max_turns=3)] * 4
    ),
}


@pytest.mark.parametrize("env", ENVS)
def test_rollouts_are_the_stock_ones(env, monkeypatch):
    fast, stock = pair(ENVS[env])
    for _ in range(2):
        ours, theirs = collect_alike(fast, stock, monkeypatch)
        for name in COLUMNS:
            found, expected = getattr(ours, name), getattr(theirs, name)
            np.testing.assert_allclose(found, expected, atol=2e-5, rtol=1e-4, err_msg=name)
    is_bootstrapped = not np.isin(ours.rewards, [-1, 0, 1]).all()
    assert is_bootstrapped == (env != "own")
    assert fast.ep_success_buffer == stock.ep_success_buffer
    assert len(fast.ep_success_buffer) > 8
    episodes = [[(each["r"], each["l"]) for each in one.ep_info_buffer] for one in (fast, stock)]
    assert episodes[0] == episodes[1]


@pytest.mark.filterwarnings("ignore:An illegal action")
def test_it_learns_without_masks_and_is_played_so(monkeypatch):
    fast, stock = pair(lambda: FoxVecEnv(CASE, 8))
    collect_alike(fast, stock, monkeypatch)
    assert to_network(fast, CASE).masked
    ours, theirs = collect_alike(fast, stock, monkeypatch, use_masking=False)
    np.testing.assert_allclose(ours.log_probs, theirs.log_probs, atol=2e-5)
    assert not to_network(fast, CASE).masked


def test_a_callback_sees_the_stock_variables_and_can_stop_the_run(monkeypatch):
    fast, stock = pair(ENVS["list"])
    names = "obs_tensor", "action_masks", "actions", "new_obs", "rewards", "dones", "n_steps"
    seen = []

    def note(variables, _):
        shapes = [variables[name].shape for name in ("values", "log_probs")]
        infos = list(variables["infos"][:])
        seen.append([shapes, infos, *(np.asarray(variables[name]).copy() for name in names)])
        return True

    collect_alike(fast, stock, monkeypatch, callback=note)
    np.testing.assert_equal(seen[:16], seen[16:])
    assert fast.learn(1000, lambda found, _: found["n_steps"] < 2).num_timesteps == 3 * 8
    assert type(fast.env.step(fast.env.action_masks().argmax(axis=1))[3]) is list


def test_no_dict_is_made_unless_it_is_read(monkeypatch):
    monkeypatch.delattr(Report, "dicts")
    assert FastMaskablePPO("MlpPolicy", ENVS["remembering"](), **SMALL).learn(128).ep_info_buffer


def test_actions_follow_the_stock_distribution():
    fast, stock = pair(lambda: games("outfoxed"))
    buffer = collect(fast)
    row = [buffer.action_masks.sum(axis=2).argmax()] * 2000
    observations, masks = buffer.take("observations", row), buffer.take("action_masks", row)
    actions, _, _ = mlp_passes(fast.policy).act(observations, masks, np.arange(2000) / 2000)
    chances = stock.policy.get_distribution(torch.tensor(observations), masks).distribution.probs
    # Evenly spaced luck misses a share by at most one draw.
    shares = np.bincount(actions, minlength=masks.shape[1]) / 2000
    assert shares == pytest.approx(chances[0].tolist(), abs=6e-4)
    assert len(set(actions)) > 3


def network(**keys):
    return {"policy_kwargs": keys}


def train_alike(fast, stock, seed):
    for model in (fast, stock):
        np.random.seed(seed)
        model.train()
    weights = (each.policy.state_dict() for each in (fast, stock))
    torch.testing.assert_close(*weights, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("rules", "arguments", "passes", "is_compiled"),
    [
        ("outfoxed", network(activation_fn=nn.ReLU), NumpyPasses, True),
        ("fleeting-foxes-duel", network(activation_fn=nn.ReLU), NumpyPasses, True),
        (RACE, {"clip_range_vf": 0.02, "clip_range": lambda _: 0.05}, NumpyPasses, True),
        (RACE, {"normalize_advantage": False, "max_grad_norm": 100}, NumpyPasses, True),
        (RACE, {"target_kl": 1e-4, "n_epochs": 5}, NumpyPasses, True),
        (RACE, {"batch_size": None}, NumpyPasses, True),
        (RACE, network(net_arch={"pi": [], "vf": [7, 5, 3]}), NumpyPasses, True),
        (RACE, network(optimizer_class=torch.optim.SGD) | {"learning_rate": 1}, NumpyPasses, False),
        (RACE, network(optimizer_kwargs={"weight_decay": 0.1, "eps": 1e-5}), NumpyPasses, False),
        (CASE, network(activation_fn=nn.ELU), TorchPasses, True),
        (RACE, network(activation_fn=nn.PReLU, share_features_extractor=False), TorchPasses, True),
    ],
)
def test_updates_have_the_stock_losses_and_weights(
    rules, arguments, passes, is_compiled, monkeypatch
):
    monkeypatch.setattr(Passes, "rows_at_once", 20)
    fast, stock = pair(lambda: games(rules), **{"learning_rate": 2e-3, "ent_coef": 0.1} | arguments)
    assert type(chosen := mlp_passes(fast.policy)) is passes
    assert isinstance(chosen.optimiser, CompiledAdam) == is_compiled
    before, logs = copy.deepcopy(fast.policy.action_net.weight), fast.logger.name_to_value
    for seed in range(2):
        collect_alike(fast, stock, monkeypatch)
        train_alike(fast, stock, seed)
        assert logs == pytest.approx(stock.logger.name_to_value, abs=2e-4)
    states = (each.policy.optimizer.state_dict()["state"] for each in (fast, stock))
    torch.testing.assert_close(*states, atol=1e-4, rtol=1e-3)
    assert (fast.policy.action_net.weight - before).abs().max() > 1e-3
    assert (logs["train/n_updates"] < 2 * fast.n_epochs) == ("target_kl" in arguments)
    assert logs["train/clip_fraction"] > 0 or "clip_range" not in arguments


def test_frozen_layers_stay_as_they_are():
    model = FastMaskablePPO("MlpPolicy", games(), **SMALL).learn(128)
    model.policy.mlp_extractor.policy_net.requires_grad_(False)
    before = copy.deepcopy(model.policy.state_dict())
    after = model.learn(128).policy.state_dict()
    same = {name for name in before if torch.equal(before[name], after[name])}
    assert same == {name for name in before if "policy_net" in name}


@pytest.mark.parametrize("saver", [FastMaskablePPO, MaskablePPO])
def test_either_class_goes_on_from_the_others_file(tmp_path, saver, monkeypatch):
    path = tmp_path / "model.zip"
    saver("MlpPolicy", games(), learning_rate=2e-3, **SMALL).learn(128).save(path)
    with zipfile.ZipFile(path) as file:
        assert b"fox_train" not in file.read("data")
    fast, stock = (kind.load(path, games(), "cpu") for kind in (FastMaskablePPO, MaskablePPO))
    assert isinstance(fast.rollout_buffer, LeanBuffer)
    collect_alike(fast, stock, monkeypatch)
    train_alike(fast, stock, 0)


def test_it_is_evaluated_as_any_model_is():
    callback = MaskableEvalCallback(VecMonitor(games()), eval_freq=10, verbose=0)
    model = FastMaskablePPO("MlpPolicy", VecMonitor(games()), **SMALL).learn(256, callback)
    assert -1 <= callback.last_mean_reward <= 1
    live, copied = evaluate(RACE, [model, to_network(model, RACE)], games=200, regret=False).results
    assert (live.agent, live.outcomes) == ("FastMaskablePPO", copied.outcomes)


class OwnPolicy(MaskableActorCriticPolicy):
    pass


@pytest.mark.parametrize("policy", [OwnPolicy, "MultiInputPolicy"])
def test_other_policies_run_the_stock_code(policy):
    weights = []
    for kind in (FastMaskablePPO, MaskablePPO):
        env = gymnasium.make("fox/FleetingFoxes-v0", rules=RACE)
        env = env if policy is OwnPolicy else ObserveMask(env)
        weights.append(kind(policy, env, **SMALL | {"batch_size": 8}).learn(32).policy.state_dict())
    torch.testing.assert_close(*weights, atol=1e-5, rtol=0)


def test_masks_that_the_loops_cannot_follow_are_refused():
    with pytest.raises(FoxError, match="not in its mask"):
        LegalActions(np.eye(3)).places_of(np.array([0, 1, 1]))
    with pytest.raises(FoxError, match="allows no action"):
        LegalActions(np.diag([1, 0, 1]))
    env = games()
    env.action_masks = lambda: np.ones((8, 5), np.int8)
    with pytest.raises(ValueError, match="reshape"):
        FastMaskablePPO("MlpPolicy", env, **SMALL).learn(1)
    with pytest.raises(ValueError, match="no action_masks"):
        FastMaskablePPO("MlpPolicy", "CartPole-v1", **SMALL).learn(1)

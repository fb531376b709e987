"""MaskablePPO needs no extra wrapper. Strict environments prove that it uses the masks."""

from contextlib import closing

import gymnasium as gym
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv

from support.adapters import GAMES, GYMNASIUM_IDS

both_ids = pytest.mark.parametrize("env_id", [GYMNASIUM_IDS[game] for game in GAMES])


def train_briefly(env):
    model = MaskablePPO(
        "MlpPolicy",
        env,
        n_steps=64,
        n_epochs=1,
        policy_kwargs={"net_arch": [8]},
        seed=0,
        device="cpu",
    )
    model.learn(64)
    returns = [episode["r"] for episode in model.ep_info_buffer]
    assert returns
    assert set(returns) <= {-1, 1}
    assert list(model.ep_success_buffer) == [paid == 1 for paid in returns]
    return model


@both_ids
def test_through_gym_make(env_id):
    train_briefly(gym.make(env_id, illegal="raise"))


@both_ids
def test_through_monitor(env_id):
    env = Monitor(gym.make(env_id, illegal="raise"), info_keywords=("outcome",))
    model = train_briefly(env)
    assert all(episode["outcome"] for episode in model.ep_info_buffer)
    returns, _ = evaluate_policy(model, env, n_eval_episodes=2, return_episode_rewards=True)
    assert [abs(paid) for paid in returns] == [1, 1]


@both_ids
def test_through_make_vec_env(env_id):
    train_briefly(make_vec_env(env_id, 2, env_kwargs={"illegal": "raise"}))


def test_through_subprocesses():
    # A fresh process knows the id only once it has imported the module before the colon.
    envs = make_vec_env(
        "fox_envs:fox/FleetingFoxes-v0",
        2,
        env_kwargs={"illegal": "raise"},
        vec_env_cls=SubprocVecEnv,
    )
    with closing(envs):
        train_briefly(envs)

"""Tianshou's DQN, with masks. It needs `pip install tianshou`.

python examples/with_tianshou.py [RULES]
"""

import sys
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from fox_envs import ObserveMask, load_rules
from fox_train import evaluate

IDS = {"outfoxed": "fox/Outfoxed-v0", "fleeting-foxes": "fox/FleetingFoxes-v0"}


def main(rules: str = "outfoxed-mini") -> float:
    def make_env() -> Any:
        # An illegal move stops the training. Tianshou's buffer holds only numbers.
        env = gym.make(
            IDS[load_rules(rules).game], rules=rules, illegal="raise", numeric_infos=True
        )
        return ObserveMask(env, observation_key="obs", mask_key="mask")  # the keys it looks for

    np.random.seed(0)
    torch.manual_seed(0)
    env, envs = make_env(), DummyVectorEnv([make_env] * 32)
    envs.seed(0)
    inputs, actions = env.observation_space["obs"].shape, env.action_space
    network = Net(state_shape=inputs, action_shape=actions.n, hidden_sizes=[64, 64])
    policy = DiscreteQLearningPolicy(model=network, action_space=actions, eps_training=0.3)
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), gamma=1.0, target_update_freq=50)
    collector = Collector(dqn, envs, VectorReplayBuffer(30_000, 32), exploration_noise=True)
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=80_000,
            collection_step_num_env_steps=256,
            update_step_num_gradient_steps_per_sample=1 / 32,
            batch_size=256,
            show_progress=False,
        )
    )

    def tianshou_dqn(observation: Any, mask: Any) -> int:
        seen = Batch(obs=observation[None], mask=mask[None])
        return int(policy(Batch(obs=seen, info={})).act[0])

    print(evaluation := evaluate(rules, [tianshou_dqn, "random"], games=5000))
    return evaluation.results[0].win_rate


if __name__ == "__main__":
    main(*sys.argv[1:])

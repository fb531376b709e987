"""RLlib's PPO, with masks. It needs `pip install "ray[rllib]" torch`.

python examples/with_rllib.py [RULES]
"""

import sys
from typing import Any

import gymnasium as gym
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune.registry import register_env
from torch import nn

from fox_envs import ObserveMask, load_rules
from fox_train import evaluate

IDS = {"outfoxed": "fox/Outfoxed-v0", "fleeting-foxes": "fox/FleetingFoxes-v0"}


def make_env(config: dict[str, Any]) -> gym.Env[Any, Any]:
    # The prefix lets a worker import the package. An illegal move stops the training.
    name = f"fox_envs:{IDS[load_rules(config['rules']).game]}"
    return ObserveMask(gym.make(name, rules=config["rules"], illegal="raise"))


class MaskedModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    def setup(self) -> None:
        inputs = self.observation_space["observation"].shape[0]
        self.policy, self.critic = (
            nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, int(outputs)))
            for outputs in (self.action_space.n, 1)
        )

    def logits(self, observation: torch.Tensor, mask: torch.Tensor) -> Any:
        return self.policy(observation).masked_fill(mask == 0, -1e9)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        seen = batch[Columns.OBS]
        return {Columns.ACTION_DIST_INPUTS: self.logits(seen["observation"], seen["action_mask"])}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Any:
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


def main(rules: str = "outfoxed-mini") -> float:
    register_env("fox", make_env)
    algorithm = (
        PPOConfig()
        # RLlib's own check of the environment samples actions without the mask.
        .environment("fox", env_config={"rules": rules}, disable_env_checking=True)
        .env_runners(num_env_runners=0, num_envs_per_env_runner=32)
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .training(gamma=1.0, lambda_=0.7, lr=3e-3, entropy_coeff=0.01, use_kl_loss=False)
        .training(train_batch_size_per_learner=2048, minibatch_size=256, num_epochs=4)
        .debugging(seed=0)
        .build_algo()
    )
    for _ in range(20):
        algorithm.train()
    module = algorithm.get_module()
    algorithm.stop()

    def rllib_ppo(observation: Any, mask: Any) -> int:
        return int(module.logits(torch.tensor(observation), torch.tensor(mask)).argmax())

    print(evaluation := evaluate(rules, [rllib_ppo, "random"], games=5000))
    return evaluation.results[0].win_rate


if __name__ == "__main__":
    main(*sys.argv[1:])

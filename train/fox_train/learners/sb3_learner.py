"""What the Stable-Baselines3 algorithms share."""

from abc import ABC
from statistics import fmean

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger

from fox_agents import Network
from fox_agents.trained.tensors import Tensors
from fox_envs import FoxError, Policy
from fox_train.learners.algorithm import RecipeT
from fox_train.learners.learner import Learner
from fox_train.sb3 import torch_state

#: Behind TensorBoard's rollout/success_rate.
RECENT_GAMES = 2000


class SB3Learner(Learner[RecipeT], ABC):
    model: BaseAlgorithm

    def _learn(self, done: int, learning_rate: float) -> dict[str, float]:
        model, logger = self.model, Logger(None, [])
        model.lr_schedule = lambda _: learning_rate
        model.num_timesteps = done * self.recipe.rollout
        model.set_logger(logger)
        model.learn(self.recipe.rollout, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        if model.ep_success_buffer:
            logger.record("rollout/success_rate", fmean(model.ep_success_buffer))
        excluded = logger.name_to_excluded
        return {
            name: figure
            for name, figure in logger.name_to_value.items()
            if "tensorboard" not in excluded[name]
        }

    def _network_like_ours(self, agent: Policy) -> Network:
        ours = self.agent()
        assert isinstance(ours, Network)
        if not isinstance(agent, Network):
            raise FoxError(f"{self.recipe.algorithm} starts from a Network, not from {agent.name}")
        for key in ("activation", "memory"):
            if (theirs := getattr(agent, key)) != getattr(ours, key):
                raise FoxError(f"to start from {agent.name}, set {key}: {str(theirs).lower()}")
        return agent

    def state(self) -> Tensors:
        return torch_state.state_of(self.model.policy, self.model.policy.optimizer)

    def restore(self, state: Tensors) -> None:
        torch_state.restore(self.model.policy, self.model.policy.optimizer, state)

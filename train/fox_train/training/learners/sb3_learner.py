"""What the Stable-Baselines3 algorithms share."""

from abc import ABC

from stable_baselines3.common.base_class import BaseAlgorithm

from fox_agents.trained.tensors import Tensors
from fox_train.training.learners import torch_state
from fox_train.training.learners.learner import Learner, RecipeT

#: Behind TensorBoard's rollout/success_rate.
RECENT_GAMES = 2000


class SB3Learner(Learner[RecipeT], ABC):
    model: BaseAlgorithm

    def _learn(self, done: int, learning_rate: float) -> None:
        model = self.model
        model.lr_schedule = lambda _: learning_rate
        model.num_timesteps = done * self.recipe.rollout
        model.set_logger(self.logger)
        model.learn(self.recipe.rollout, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        if model.ep_success_buffer:
            wins = sum(model.ep_success_buffer) / len(model.ep_success_buffer)
            self.logger.record("rollout/success_rate", wins)

    def state(self) -> Tensors:
        return torch_state.state_of(self.model.policy, self.model.policy.optimizer)

    def restore(self, state: Tensors) -> None:
        torch_state.restore(self.model.policy, self.model.policy.optimizer, state)

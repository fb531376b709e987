"""What the Stable-Baselines3 algorithms share."""

from abc import ABC
from statistics import fmean

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger

from fox_agents import Network
from fox_agents.trained.tensors import Tensors, take_tensor
from fox_envs import FoxError, Policy
from fox_train.learners.algorithm import RecipeT
from fox_train.learners.learner import Learner

#: Behind TensorBoard's rollout/success_rate.
RECENT_GAMES = 2000
_ADAM_MOMENTS = ("exp_avg", "exp_avg_sq")


def checked_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise FoxError(f"cannot train on device {name!r}: {str(error).splitlines()[0]}") from None
    return device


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
        policy = self.model.policy
        tensors = {f"weights.{name}": value for name, value in policy.state_dict().items()}
        for number, moments in policy.optimizer.state_dict()["state"].items():
            tensors |= {f"adam.{number}.{name}": value for name, value in moments.items()}
        return {name: np.atleast_1d(value.cpu().numpy()).copy() for name, value in tensors.items()}

    def restore(self, state: Tensors) -> None:
        def stored(name: str, like: torch.Tensor) -> torch.Tensor:
            return torch.tensor(take_tensor(state, name, np.float32, tuple(like.shape)))

        policy, optimiser = self.model.policy, self.model.policy.optimizer
        weights = policy.state_dict().items()
        policy.load_state_dict({name: stored(f"weights.{name}", like) for name, like in weights})
        moments = {
            number: {
                "step": stored(f"adam.{number}.step", torch.zeros(1))[0],
                **{name: stored(f"adam.{number}.{name}", like) for name in _ADAM_MOMENTS},
            }
            for number, like in enumerate(optimiser.param_groups[0]["params"])
            if f"adam.{number}.step" in state
        }
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})

"""What a run needs of a learning algorithm."""

from abc import ABC, abstractmethod
from typing import Generic, NamedTuple, TypeVar

from stable_baselines3.common.logger import Logger

from fox_agents.trained.agent import TrainedAgent
from fox_agents.trained.tensors import Tensors
from fox_envs import Policy, Rules
from fox_train.runs.recipe import Recipe

RecipeT = TypeVar("RecipeT", bound=Recipe)


class Setting(NamedTuple):
    rules: Rules
    rival: Policy | None
    seed: int
    logger: Logger


class Learner(ABC, Generic[RecipeT]):
    def __init__(self, recipe: RecipeT, setting: Setting) -> None:
        self.recipe, self.rules, self.logger = recipe, setting.rules, setting.logger

    @abstractmethod
    def learn(self, done: int) -> None:
        """Play one rollout and learn from it, after `done` others. Schedules follow that count."""

    @abstractmethod
    def agent(self) -> TrainedAgent:
        """A frozen copy."""

    @abstractmethod
    def state(self) -> Tensors:
        """All that has been learnt, the optimiser included."""

    @abstractmethod
    def restore(self, state: Tensors) -> None:
        """Raises `FoxError` if the state does not fit."""

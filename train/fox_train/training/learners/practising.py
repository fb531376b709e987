"""What both value learners share: a game's `Practice` teaches them."""

from abc import ABC, abstractmethod
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from fox_agents.kits import kit_for
from fox_agents.trained.values import LearntValues, Student
from fox_envs import FoxError, Policy
from fox_train.runs.learner import Learner
from fox_train.runs.recipe import ValueRecipe
from fox_train.training.pool import Pool

RecipeT = TypeVar("RecipeT", bound=ValueRecipe)


class Practising(Learner[RecipeT], Student, ABC):
    def _begin_practice(self, rng: Generator) -> None:
        rules, rival, kit = self.rules, self.opponent, kit_for(self.rules)
        if rival and not isinstance(rival, Pool) and rival.initial_memory(rules) is not None:
            raise FoxError(f"the value learner cannot foresee {rival.name}, which has a memory")
        assert kit.values is not None
        assert kit.practice is not None
        self._kind, self._inputs = kit.values, kit.values.inputs_for(rules)
        self._practice = kit.practice(rules, rival, self.recipe.envs, rng)

    def _practise(self, done: int) -> dict[str, float]:
        exploration = self.recipe.exploration_after(done)
        errors = [self._practice.step(self, exploration) for _ in range(self.recipe.n_steps)]
        return {"train/error": float(np.mean(errors))}

    @abstractmethod
    def _could_have_made(self, agent: LearntValues) -> bool: ...

    def _own_agent(self, agent: Policy) -> LearntValues:
        if not isinstance(agent, self._kind) or not self._could_have_made(agent):
            ours = self.recipe.algorithm
            raise FoxError(f"{ours} starts from one of its own agents, not from {agent.name}")
        if (widths := [len(layer.bias) for layer in agent.layers[:-1]]) != [*self.recipe.net_arch]:
            raise FoxError(f"to start from {agent.name}, set net_arch: {widths}")
        return agent

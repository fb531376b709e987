"""The opponent of self-play: a pool of baselines, which the agent's frozen copies join."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from fox_agents import Pool
from fox_agents.trained.agent import TrainedAgent
from fox_envs import Decisions, FoxError, Policy, Rules
from fox_envs.arrays import Ints
from fox_envs.scripted import RandomPolicy
from fox_train.learners.recipe import Recipe


class SelfPlay(Pool):
    def __init__(self, rules: Rules, recipe: Recipe, baselines: Sequence[Policy]) -> None:
        for baseline in baselines:
            if baseline.initial_memory(rules) is not None:
                raise FoxError(f"{baseline.name} has a memory, so it cannot join the pool")
        # A learner may deal its first games before its first snapshot.
        super().__init__(baselines or [RandomPolicy()])
        self.name = "self-play"
        self._rules, self._recipe, self._baselines = rules, recipe, baselines
        #: The oldest first.
        self.agents: list[TrainedAgent] = []

    def check_member(self, agent: Policy) -> None:
        if not isinstance(agent, TrainedAgent) or agent.initial_memory(self._rules) is not None:
            raise FoxError(
                "self_play needs an agent without memory that a checkpoint can hold, such as a "
                f"Network or one from to_onnx, and {agent.name} is not one"
            )

    def add(self, agent: Any) -> None:
        """When the pool is full the oldest agent leaves. Games in progress may change hands."""
        self.agents = [*self.agents, agent][-self._recipe.pool_size :]
        earlier, latest = [*self._baselines, *self.agents[:-1]], agent
        share = self._recipe.latest_share if earlier else 1
        shares = [*((each, (1 - share) / len(earlier)) for each in earlier), (latest, share)]
        self.given, self.weights = zip(*(pair for pair in shares if pair[1]), strict=True)
        self._seat(self.given)

    def act(self, decisions: Decisions) -> Ints:
        """This is training's inner loop, so it leaves checking the actions to the batch."""
        actions = np.empty(len(decisions), np.int64)
        for rows, member, own in self._by_member(decisions):
            actions[rows] = member.act(own)
        return actions

    def with_each(self, change: Callable[[Any], Policy]) -> Self:
        """Its members are loaded already, and an environment's copy would not grow."""
        return self

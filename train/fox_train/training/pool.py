"""The opponents of self-play: frozen past agents, and baselines."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fox_agents.trained.agent import TrainedAgent
from fox_envs import Decisions, FoxError, Policy, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.scripted import RandomPolicy

_NOT_DRAWN = -1


class Pool(Policy):
    """Draws a member for each seat of each game, and asks each member once a batch."""

    name = "self-play"

    def __init__(
        self, rules: Rules, baselines: Sequence[Policy], size: int, latest_share: float
    ) -> None:
        for baseline in baselines:
            if baseline.initial_memory(rules) is not None:
                raise FoxError(f"{baseline.name} has a memory, so it cannot join the pool")
        self._rules = rules
        self._baselines, self._size, self._latest_share = list(baselines), size, latest_share
        #: The oldest first.
        self.agents: list[TrainedAgent] = []

    def check_member(self, agent: Policy) -> None:
        if not isinstance(agent, TrainedAgent) or agent.initial_memory(self._rules) is not None:
            raise FoxError(
                "self_play needs an agent without memory that a checkpoint can hold, such as a "
                f"Network or one from to_onnx, and {agent.name} is not one"
            )

    def add(self, agent: Any) -> None:
        """When the pool is full the oldest agent leaves, and games in progress get the next."""
        self.agents = [*self.agents, agent][-self._size :]

    def initial_memory(self, rules: Rules) -> Ints:
        return np.array(_NOT_DRAWN)

    def act(self, decisions: Decisions) -> Ints:
        """Without a memory, as for positions that no game led to, each row gets its own draw."""
        # A learner may deal its first games before its first snapshot.
        members = [*self._baselines, *self.agents] or [RandomPolicy()]
        # The low digits of the luck, so that a member's own use of it is not biased.
        drawn = self._draw(decisions.random * 2**20 % 1, len(members))
        if decisions.memory is not None:
            drawn = decisions.memory[:] = np.where(
                decisions.memory == _NOT_DRAWN, drawn, decisions.memory
            )
        actions = np.empty(len(decisions), np.int64)
        for member in np.unique(drawn):
            rows = np.flatnonzero(drawn == member)
            records, luck = decisions.records.take(rows), decisions.random[rows]
            own = Decisions(decisions.game, records, luck, decisions.games[rows])
            actions[rows] = members[member].act(own)
        return actions

    def _draw(self, luck: Floats, members: int) -> Ints:
        shares = np.full(members, (1 - self._latest_share) / max(members - 1, 1))
        shares[-1] = 1
        return np.searchsorted(shares.cumsum(), luck, side="right")

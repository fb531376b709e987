"""A built-in agent that is gone, and whose games a folder still holds."""

import os
from collections.abc import Iterable
from typing import TypeVar

from fox_agents.registry import REPLACED
from fox_envs import Decisions, FoxError, Policy
from fox_envs.arrays import Ints
from fox_train.evaluation.identity import Identity

Given = TypeVar("Given")


class Replaced(Policy):
    """Its stored games count, and it plays no more."""

    reads_state = True

    def __init__(self, known_as: Identity) -> None:
        self.name, self.identity = known_as.name, known_as.digest

    def act(self, decisions: Decisions) -> Ints:
        raise FoxError(
            f"{self.name} cannot finish its games, since {REPLACED[self.name]} has replaced it"
        )


def or_replaced(agent: Given, stored: Iterable[Identity]) -> Given | Replaced:
    if isinstance(agent, str) and agent in REPLACED and not os.path.exists(agent):  # noqa: PTH110
        return next((Replaced(each) for each in stored if each.name == agent), agent)
    return agent

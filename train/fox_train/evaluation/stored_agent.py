"""Telling whether a policy is still the one that played a folder's games."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from fox_agents.pool import has_pool
from fox_agents.registry import REPLACED, agent_names, respelt
from fox_envs import Decisions, FoxError, Policy, Rules, TextPolicy
from fox_envs.arrays import Ints
from fox_envs.engine.plan import Script
from fox_envs.identity import digest_of, is_ours
from fox_envs.scripted import script_of
from fox_envs.task import Task

Given = TypeVar("Given")


@dataclass(frozen=True)
class StoredAgent:
    name: str
    digest: str
    #: Of a player in words: how it was asked.
    asked: dict[str, Any] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, policy: Policy, name: str, task: Task[Any] | None = None) -> Self:
        if isinstance(policy, Replaced):
            return cls(name, policy.stored.digest)
        digest = digest_of(policy.identify().essence + _view(task, [policy]))
        return cls(name, digest, _asked([policy]))

    @classmethod
    def of_others(cls, task: Task[Any]) -> Self | None:
        if (name := task.others.name) is None:
            return None
        # A pool in three seats draws once, and three pools that are alike draw three times.
        draws = bytes(map(task.others.place_of, task.others)) * has_pool(task)
        digest = digest_of(task.identity.essence + draws + _view(task, task.others))
        return cls(name, digest, _asked(task.others.distinct))


def _asked(policies: Sequence[Policy]) -> dict[str, Any] | None:
    first, *others = policies
    return first.described() if isinstance(first, TextPolicy) and not others else None


def _view(task: Task[Any] | None, policies: Iterable[Policy]) -> bytes:
    """A game of memory with partners has observations of its own."""
    observes = any(script_of(each) == Script.PYTHON and not each.reads_state for each in policies)
    is_apart = task is not None and task.seats > 1 and task.game.hides_the_past
    return b" in one seat" * (is_apart and observes)


def is_recognisable(policy: Policy, given: object, rules: Rules) -> bool:
    """Whether an equal `StoredAgent` means the same agent. `given` is what the user passed."""
    if isinstance(given, str) and respelt(given, rules) in agent_names(rules):
        return True
    if (policy := policy.under(rules)).identify().is_sure:
        return True
    # A class's name is that of all its objects, and so is the name of a function or an import.
    is_users = not (is_ours(type(policy)) or isinstance(policy, TextPolicy))
    return policy is given and is_users and "name" in vars(policy)


class Replaced(Policy):
    """A built-in agent that is gone. Its stored games count, and it plays no more."""

    reads_state = True

    def __init__(self, stored: StoredAgent) -> None:
        self.name, self.identity, self.stored = stored.name, stored.digest, stored

    def act(self, decisions: Decisions) -> Ints:
        raise FoxError(
            f"{self.name} cannot finish its games, since {REPLACED[self.name]} has replaced it"
        )


def or_replaced(agent: Given, stored: Iterable[StoredAgent]) -> Given | Replaced:
    if isinstance(agent, str) and agent in REPLACED and not os.path.exists(agent):  # noqa: PTH110
        return next((Replaced(each) for each in stored if each.name == agent), agent)
    return agent

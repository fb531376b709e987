"""The standard benchmark. Nothing here may change: other tasks or budgets are another version."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from fox_envs import Rules
from fox_envs.errors import FoxError, suggest
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleList, RuleSets
from fox_envs.settings.validation import lower_case


@dataclass(frozen=True)
class StandardTask:
    """One task of the standard benchmark."""

    name: str
    #: A preset or a family's training split, and the rule keys that are set on top.
    source: str
    changes: Mapping[str, Any] = field(default_factory=dict, hash=False)
    #: Of the bound that stands for perfect play, where the game is too large to solve.
    detail: int | None = None
    needs_memory: bool = False
    #: Whether the learner plays its own past, and is scored by its exploitability.
    self_play: bool = False

    @functools.cached_property
    def rule_sets(self) -> RuleSets:
        observed = self.source.endswith(":train")
        return load_rule_sets(self.source, observe_rules=observed, **self.changes)

    @property
    def rules(self) -> Rules | RuleList:
        """What to train on, for environments and for `Tracker`."""
        return self.rule_sets.for_users()


@dataclass(frozen=True)
class Protocol:
    """A version of the standard benchmark, in its full or its short form."""

    name: str
    tasks: tuple[StandardTask, ...]
    #: The budget of each run.
    steps: int
    #: How many, counted from 0.
    seeds: int
    #: The fewest that may score a run.
    final_games: int
    headline: Literal["mean", "iqm"] = "mean"
    #: A missing run scores 0, so with a lower floor it would pay to lose a bad one.
    lowest_score: float = 0

    @property
    def recipe(self) -> dict[str, Any]:
        games = {"evaluations": 2, "curve_games": 2000, "final_games": self.final_games}
        return {"steps": self.steps, **games}

    def task_of(self, rule_sets: RuleSets) -> StandardTask | None:
        return next((task for task in self.tasks if task.rule_sets.hash == rule_sets.hash), None)


_FIRST_TASKS = (
    StandardTask("duel", "fleeting-foxes-duel"),
    StandardTask("four players", "fleeting-foxes"),
    StandardTask("new tracks", "race-tracks:train"),
    StandardTask("memory", "outfoxed-memory", detail=5, needs_memory=True),
    StandardTask("expert", "outfoxed-expert", detail=5),
    StandardTask("new boards", "outfoxed-boards:train"),
)
_TASKS = (
    StandardTask("luck", "fleeting-foxes-duel"),
    StandardTask("rivals", "fleeting-foxes"),
    StandardTask("deduction", "outfoxed-expert", detail=7),
    StandardTask("exploration", "outfoxed-known-deck", detail=7),
    StandardTask(
        "memory",
        "outfoxed-memory",
        {"accuse_unseen": True, "fox_steps": 8},
        detail=7,
        needs_memory=True,
    ),
    StandardTask("new tracks", "race-tracks:train"),
    StandardTask("new boards", "outfoxed-boards:train"),
    StandardTask("self-play", "fleeting-foxes-mini", {"players": 4}, self_play=True),
)
_NEWEST = {
    "standard": Protocol("standard-v2", _TASKS, 2_000_000, 5, 20_000),
    "standard-short": Protocol("standard-short-v2", _TASKS, 500_000, 3, 5000),
}
_EARLIER = (
    Protocol("standard-v1", _FIRST_TASKS, 2_000_000, 5, 20_000, "iqm", -math.inf),
    Protocol("standard-short-v1", _FIRST_TASKS, 500_000, 3, 5000, "iqm", -math.inf),
)
PROTOCOLS = _NEWEST | {each.name: each for each in (*_NEWEST.values(), *_EARLIER)}


def protocol_named(name: object) -> Protocol | None:
    return PROTOCOLS.get(lower_case(str(name)))


def standard_protocol(name: str = "standard") -> Protocol:
    """The standard benchmark's `tasks`, `steps`, `seeds` and `final_games`, for your own loop.

    A task has a `name` and `rules`, and says whether it `needs_memory` or is `self_play`.
    """
    if (protocol := protocol_named(name)) is None:
        raise FoxError(f"unknown protocol {name!r}; {suggest(str(name), PROTOCOLS)}")
    return protocol


def task_for(rule_sets: RuleSets) -> StandardTask | None:
    """In any version."""
    return next(filter(None, (each.task_of(rule_sets) for each in PROTOCOLS.values())), None)

"""The standard benchmark. Nothing here may change: other tasks or budgets are another version."""

import functools
from dataclasses import dataclass
from typing import Any

from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.validation import lower_case

#: The games, of seed 0, from which a task's score of 0 is measured.
RANDOM_GAMES = 1_000_000
_BOUND_DETAIL = 5


@dataclass(frozen=True)
class StandardTask:
    name: str
    source: str
    #: Of the bound that stands for perfect play, where the game is too large to solve.
    detail: int | None = None
    needs_memory: bool = False

    @functools.cached_property
    def rule_sets(self) -> RuleSets:
        return load_rule_sets(self.source, observe_rules=self.source.endswith(":train"))


TASKS = (
    StandardTask("duel", "fleeting-foxes-duel"),
    StandardTask("four players", "fleeting-foxes"),
    StandardTask("new tracks", "race-tracks:train"),
    # Before the expert game, whose bound is then a part of this one's.
    StandardTask("memory", "outfoxed-memory", _BOUND_DETAIL, needs_memory=True),
    StandardTask("expert", "outfoxed-expert", _BOUND_DETAIL),
    StandardTask("new boards", "outfoxed-boards:train"),
)


@dataclass(frozen=True)
class Protocol:
    name: str
    steps: int
    seeds: int
    final_games: int

    @property
    def recipe(self) -> dict[str, Any]:
        games = {"evaluations": 2, "curve_games": 2000, "final_games": self.final_games}
        return {"steps": self.steps, **games}


_PROTOCOLS = {
    "standard": Protocol("standard-v1", 2_000_000, 5, 20_000),
    "standard-short": Protocol("standard-short-v1", 500_000, 3, 5000),
}
PROTOCOLS = _PROTOCOLS | {protocol.name: protocol for protocol in _PROTOCOLS.values()}


def protocol_named(name: object) -> Protocol | None:
    return PROTOCOLS.get(lower_case(str(name)))

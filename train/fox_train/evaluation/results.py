"""What an evaluation found."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, Self

from fox_agents import Solution
from fox_envs import Rules
from fox_train.evaluation.intervals import Interval
from fox_train.versions import versions

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Reference:
    """Perfect play, or a bound on it."""

    kind: str
    value: float
    by_seat: list[float]
    exact: bool
    perfect_recall: bool

    @classmethod
    def of(cls, solution: Solution) -> Self:
        return cls(*(getattr(solution, each.name) for each in dataclasses.fields(cls)))


@dataclass(frozen=True)
class Estimate:
    """A win rate with the luck of the dice taken out."""

    games: int
    win_rate: float
    ci95: Interval


@dataclass(frozen=True)
class Mistake:
    game: int
    position: str
    chosen: str
    best: str
    best_win_chance: float
    loss: float
    exact: bool  # or else the two chances are estimates


@dataclass(frozen=True)
class AgentResult:
    agent: str
    games: int
    wins: int
    win_rate: float
    ci95: Interval
    by_seat: list[float]  # in turn order; one entry for a team
    outcomes: dict[str, float]  # the share of games with each ending
    perfect_recall: bool  # it read the state in a game that tests memory
    regret: float | None = None  # how far it falls short of the reference
    regret_ci95: Interval | None = None
    adjusted: Estimate | None = None
    costliest: list[Mistake] = field(default_factory=list)


@dataclass(frozen=True)
class Difference:
    """One agent's win rate less another's, on the same games."""

    agent: str
    versus: str
    difference: float
    ci95: Interval


@dataclass(frozen=True)
class Evaluation:
    rules: Rules
    opponent: str | None
    seed: int
    results: list[AgentResult]
    differences: list[Difference]
    reference: Reference | None = None

    def to_dict(self) -> dict[str, Any]:
        """What `fox eval --json` prints."""
        return {
            "version": FORMAT_VERSION,
            "game": self.rules.game,
            "rules_hash": self.rules.hash,
            "opponent": self.opponent,
            "seed": self.seed,
            "reference": None if self.reference is None else dataclasses.asdict(self.reference),
            "results": [dataclasses.asdict(result) for result in self.results],
            "differences": [dataclasses.asdict(difference) for difference in self.differences],
            "versions": versions(),
        }

    def __str__(self) -> str:
        from fox_train.evaluation.tables import as_text, print_evaluation

        return as_text(lambda console: print_evaluation(self, console))

"""The parts of what an evaluation finds."""

import dataclasses
from dataclasses import dataclass, field
from typing import Self

from fox_agents import Solution
from fox_envs.arrays import Ints
from fox_train.evaluation.intervals import Interval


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


def narrower(rate: float, plain: Interval, less_luck: Estimate | None) -> tuple[float, Interval]:
    if less_luck is not None and less_luck.ci95[1] - less_luck.ci95[0] < plain[1] - plain[0]:
        return less_luck.win_rate, less_luck.ci95
    return rate, plain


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
class RuleSetResult:
    rules_hash: str
    win_rate: float
    regret: float | None = None


@dataclass(frozen=True)
class Replies:
    """Those of players in words, second tries included."""

    total: int
    unreadable: int
    empty: int  # the unreadable ones that held nothing, or nothing but reasoning

    @classmethod
    def of(cls, counts: Ints) -> Self | None:
        """From `Decisions.replies`. None if nobody replied."""
        return cls(*counts.tolist()) if counts.any() else None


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
    by_rule_set: list[RuleSetResult] = field(default_factory=list)  # empty unless there is a list
    replies: Replies | None = None
    others_replies: Replies | None = None  # of the opponent or the partners, in its games


@dataclass(frozen=True)
class Failure:
    """An error that ended one agent's games."""

    agent: str
    raised_by: str  # "agent", "opponent", "partner" or "judge"
    games: int  # that it had finished
    error: str
    traceback: str

    def headline(self, others: str | None) -> str:
        culprit = "the judge" if self.raised_by == "judge" else f"the {self.raised_by} {others}"
        if self.raised_by == "agent":
            return f"the agent {self.agent} failed after {self.games:,} games"
        return f"{culprit} failed after {self.games:,} games of {self.agent}"


@dataclass(frozen=True)
class Difference:
    """One agent's win rate less another's, on the same games."""

    agent: str
    versus: str
    difference: float
    ci95: Interval

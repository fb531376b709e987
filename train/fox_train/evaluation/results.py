"""The parts of what an evaluation finds."""

import dataclasses
from dataclasses import dataclass, field
from typing import Self

from fox_agents import Solution
from fox_envs.arrays import Ints
from fox_train.evaluation.intervals import Interval

# Judging decisions costs more than playing them, so only a rule set's first games are judged.
# They hold every seat equally often.
JUDGED_GAMES = 98_304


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


def best_of(rate: float, plain: Interval, less_luck: Estimate | None) -> tuple[float, Interval]:
    """The judged win rate, whose losses can be explained. Games beyond those may outweigh it."""
    if less_luck is None:
        return rate, plain
    low, high = less_luck.ci95
    is_outweighed = less_luck.games >= JUDGED_GAMES and plain[1] - plain[0] <= high - low
    return (rate, plain) if is_outweighed else (less_luck.win_rate, less_luck.ci95)


@dataclass(frozen=True)
class Mistake:
    game: int
    position: str
    chosen: str
    best: str
    best_win_chance: float
    loss: float
    exact: bool  # or else the two chances are estimates
    kind: str = ""
    step: int | None = None  # how many decisions the agent had made in that game
    reply: str | None = None  # of a player in words, as is the reasoning
    reasoning: str | None = None


@dataclass(frozen=True)
class Part:
    """What one sort of mistake loses in a game, on average."""

    name: str
    regret: float
    ci95: Interval
    mistakes: int
    typical: Mistake | None = None  # of a kind: half of its part is lost in smaller ones


@dataclass(frozen=True)
class Breakdown:
    """Each list of parts adds up to `lost`."""

    games: int  # that were judged
    exact: bool  # or else an estimator judged
    lost: float
    ci95: Interval
    choices: int  # the decisions with more than one legal move
    best_moves: float  # the share of those that lost nothing
    by_kind: list[Part]
    by_stage: list[Part]
    by_size: list[Part]  # named in points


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
    cut_off: int  # by a limit on their tokens
    input_tokens: int  # as far as the replies said
    output_tokens: int

    @classmethod
    def of(cls, counts: Ints) -> Self | None:
        """From `Calls.counts`. None if nobody replied."""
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
    breakdown: Breakdown | None = None

    @property
    def best_estimate(self) -> tuple[float, Interval]:
        return best_of(self.win_rate, self.ci95, self.adjusted)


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

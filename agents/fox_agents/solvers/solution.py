"""What a solver found."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from fox_agents.trained.tensors import Tensors
from fox_agents.value_policy import ValuePolicy
from fox_envs import Rules
from fox_envs.catalog import load_game

Kind: TypeAlias = Literal["optimum", "upper_bound", "equilibrium", "policy"]

#: The residual at which value iteration has settled.
SETTLED = 1e-6


@dataclass(frozen=True)
class Solution:
    """What a solver found. A bound, and an agent's value, have no `policy`."""

    rules: Rules
    kind: Kind
    #: Win chances in turn order; one entry for a team.
    by_seat: list[float]
    #: The largest change of any position's value in the last sweep.
    residual: float = 0.0
    #: Whether the sweeps were seen to settle.
    converged: bool = True
    #: Who holds the other seats.
    opponent: str | None = None
    #: The agent that plays the solution and gives its action values, if there is one.
    policy: ValuePolicy | None = None
    #: The most that any one seat gains by deviating, where that was measured.
    exploitability: float | None = None
    #: How finely a bound sees the game. More detail can only tighten it.
    detail: int | None = None

    @classmethod
    def of_tables(cls, rules: Rules, kind: Kind, tables: Tensors, **more: Any) -> Self:
        """From arrays named after the fields, as the cache holds them."""
        scalars = ("residual", "converged", "exploitability")
        stored = {name: tables[name].item() for name in scalars if name in tables}
        return cls(rules, kind, tables["by_seat"].tolist(), **stored, **more)

    @property
    def value(self) -> float:
        """The win chance from a seat drawn evenly."""
        return fmean(self.by_seat)

    @property
    def perfect_recall(self) -> bool:
        """Whether this is the best play of a team that forgets nothing, in a game of memory."""
        return self.kind != "policy" and load_game(self.rules).hides_the_past

    @property
    def exact(self) -> bool:
        """False for a bound, and for sweeps that did not settle."""
        return self.converged and self.kind != "upper_bound"


def mean_of(solutions: Sequence[Solution], weights: Sequence[float] | None = None) -> Solution:
    """Figures without a policy. They are a bound if any of these is."""
    by_seat = np.average(np.broadcast_arrays(*(each.by_seat for each in solutions)), 0, weights)
    is_bound = any(each.kind == "upper_bound" for each in solutions)
    return Solution(
        solutions[0].rules,
        "upper_bound" if is_bound else solutions[0].kind,
        by_seat.tolist(),
        max(each.residual for each in solutions),
        all(each.converged for each in solutions),
        detail=min((each.detail for each in solutions if each.detail), default=None),
    )


def tightest(*solutions: Solution | None) -> Solution | None:
    """The first of those that say most about perfect play. Rounding does not decide."""

    def rank(each: Solution) -> tuple[bool, float]:
        # A bound without a detail is a whole team's optimum.
        return each.kind == "optimum", each.detail or math.inf

    return max(filter(None, solutions), key=rank, default=None)

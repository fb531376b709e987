"""Value iteration: for one seat against fixed play, and for all seats at once."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fox_agents.fleeting_foxes.solver.kernels import Rule
from fox_agents.fleeting_foxes.solver.sweeper import Mover, Sweeper
from fox_agents.solvers.resources import OnProgress
from fox_agents.solvers.solution import SETTLED
from fox_envs.arrays import Floats

MAX_ROUNDS = 5000
# An equilibrium's sweeps can cycle. They stop when the residual has not halved in this many turns.
PATIENCE = 60


class Values(NamedTuple):
    #: The win chance at the opening, if 0, 1, 2... players are to move before this one.
    opening: list[float]
    #: The end table of this player's own turn.
    end: Floats
    residual: float
    converged: bool


def seat_values(
    sweeper: Sweeper,
    seats: Sequence[int],
    movers: Sequence[Mover],
    report: OnProgress,
    activity: str,
) -> Values:
    """One player's win chances. `seats` and `movers` start with that player's, in turn order.

    Values rise from zero, so a game that never ends counts as not won.
    """
    grid, players = sweeper.grid, len(movers)
    starts, end = [grid.new_table() for _ in movers], grid.new_table()
    previous, converged = math.inf, False
    for _ in range(MAX_ROUNDS):
        residual = 0.0
        for place in reversed(range(players)):
            sweeper.back_through_hen(starts[(place + 1) % players], end, seats[place])
            wins = grid.wins(-place % players)
            change = sweeper.back_through_foxes(end, starts[place], movers[place], wins)
            residual = max(residual, change)
        report(activity, _share_done(residual))
        # The changes still to come are about a geometric series, which a long game makes large.
        ratio = residual / previous
        if converged := residual < SETTLED * (1 - ratio):
            break
        previous = residual
    opening = [grid.opening_value(starts[-ahead % players]) for ahead in range(players)]
    return Values(opening, end, residual, converged)


def equilibrium_values(
    sweeper: Sweeper, movers: Sequence[Mover], report: OnProgress
) -> tuple[Floats, float]:
    """Every mover does what is best for itself, given that all do so from the next turn on.

    There is a mover for each seat, or one for all. Returns the end table of each mover's own turn,
    and the residual. The choices that follow from those tables are left in their `choices`.
    """
    grid, players, seats = sweeper.grid, sweeper.grid.rules.players, len(movers)
    # By [the mover's seat][places after the mover].
    starts = [[grid.new_table() for _ in range(players)] for _ in movers]
    ends = [[grid.new_table() for _ in range(players)] for _ in movers]
    residuals: list[float] = []
    while len(residuals) < MAX_ROUNDS:
        changes = []
        for seat, mover in enumerate(movers):
            for place, end in enumerate(ends[seat]):
                later = starts[(seat + 1) % seats][(place - 1) % players]
                sweeper.back_through_hen(later, end, seat)
            for place, end in enumerate(ends[seat]):
                start, wins = starts[seat][place], grid.wins(place)
                noting = mover._replace(rule=Rule.NOTED if place else Rule.BEST_AND_NOTE)
                changes.append(sweeper.back_through_foxes(end, start, noting, wins))
        residuals.append(max(changes))
        report("Seeking an equilibrium", _share_done(min(residuals)))
        rounds = PATIENCE // seats
        stuck = min(residuals[-rounds:]) > min(residuals[:-rounds], default=math.inf) / 2
        if residuals[-1] < SETTLED or stuck:
            break
    return np.stack([own for own, *_ in ends]), residuals[-1]


def _share_done(residual: float) -> float:
    return float(np.clip(math.log(max(residual, SETTLED)) / math.log(SETTLED), 0, 1))

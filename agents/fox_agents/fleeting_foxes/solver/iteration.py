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


def equilibrium_values(sweeper: Sweeper, mover: Mover, report: OnProgress) -> Values:
    """Every mover does what is best for itself, given that all do so from the next turn on.

    The choices that follow from the returned end table are left in `mover.choices`.
    """
    grid, players = sweeper.grid, sweeper.grid.rules.players
    starts = [grid.new_table() for _ in range(players)]
    ends = [grid.new_table() for _ in range(players)]
    residuals: list[float] = []
    while len(residuals) < MAX_ROUNDS:
        for place in range(players):
            sweeper.back_through_hen(starts[(place - 1) % players], ends[place])
        changes = [
            sweeper.back_through_foxes(
                ends[place],
                starts[place],
                mover._replace(rule=Rule.NOTED if place else Rule.BEST_AND_NOTE),
                grid.wins(place),
            )
            for place in range(players)
        ]
        residuals.append(max(changes))
        report("Seeking an equilibrium", _share_done(min(residuals)))
        stuck = min(residuals[-PATIENCE:]) > min(residuals[:-PATIENCE], default=math.inf) / 2
        if residuals[-1] < SETTLED or stuck:
            break
    opening = [grid.opening_value(table) for table in starts]
    return Values(opening, ends[0], residuals[-1], residuals[-1] < SETTLED)


def _share_done(residual: float) -> float:
    return float(np.clip(math.log(max(residual, SETTLED)) / math.log(SETTLED), 0, 1))

"""About how long a best response takes. The rates were measured on an AMD EPYC."""

import math
from statistics import fmean, pvariance

from fox_agents.fleeting_foxes.lookahead.policy import Lookahead
from fox_agents.fleeting_foxes.solver.grid import Grid
from fox_agents.fleeting_foxes.solver.movers import (
    choices_shape,
    is_symmetric,
    seats_to_tabulate,
    seats_to_value,
)
from fox_agents.fleeting_foxes.solver.table_policy import TablePolicy
from fox_agents.solvers.effort import OVERHEAD
from fox_agents.trained.values import LearntValues
from fox_envs import Policy
from fox_envs.games.fleeting_foxes.rules import RaceRules
from fox_envs.scripted import BaselinePolicy, RandomPolicy

# Seconds for one position and die face in one turn's sweep.
_SWEEPING = 13e-9
# Seconds to ask an opponent about one decision.
_ASKING = {RandomPolicy: 0, TablePolicy: 0, BaselinePolicy: 20e-9, Lookahead: 170e-9}
_ASKING_A_NETWORK, _ASKING_A_SEARCH = 5e-6, 20e-6
# Eggs and hunters scatter the foxes. A track of nothing else would add this to the dice's variance.
_SCATTER = 12
_LEAST_VARIANCE = 0.1
_FEWEST_TURNS = 10
# The sweeps settle in this many times the turns that a race takes to forget where it began.
_LIFETIMES = 9


def seconds_to_solve(rules: RaceRules, opponent: Policy) -> float:
    grid = Grid(rules, is_symmetric(opponent))
    swept: float = seats_to_value(grid, [opponent]) * grid.size * len(grid.faces)
    asked = seats_to_tabulate(grid, opponent) * math.prod(choices_shape(grid))
    unknown = _ASKING_A_SEARCH if isinstance(opponent, LearntValues) else _ASKING_A_NETWORK
    asking = _ASKING.get(type(opponent), unknown)
    return OVERHEAD + _SWEEPING * swept * _turns(rules) + asking * asked


def _turns(rules: RaceRules) -> float:
    """Until the sweeps settle. A fox's gap is a random walk that ends at 0 or after a lap."""
    length, drift = len(rules.track), fmean(rules.fox_die) - fmean(rules.hen_die)
    variance = pvariance(rules.fox_die) + pvariance(rules.hen_die)
    variance = max(variance + _SCATTER * (1 - rules.track.count(".") / length), _LEAST_VARIANCE)
    ending = (drift**2 / variance + variance * (math.pi / length) ** 2) / 2
    return max(_LIFETIMES / ending, _FEWEST_TURNS)

"""How long a solve may take, in estimated seconds on two cores.

The estimates come from the rules alone, never from a clock or the cache, so a command does the
same on every machine and every day.
"""

from collections.abc import Callable
from typing import NamedTuple

from fox_agents.solvers.resources import OnProgress
from fox_agents.solvers.solution import Solution

#: What need not be shown, or wait its turn.
A_MOMENT = 1.0
#: What is solved unasked: one rule set, and the whole of a list.
QUICK = 35.0
QUICK_LIST = 120.0
#: Less, where the other seats' speed is not known, or many rule sets may follow.
BRIEF = 10.0
#: For listing, storing and such, however small the rules.
OVERHEAD = 0.1


class Work(NamedTuple):
    seconds: float
    run: Callable[[OnProgress], Solution | None]

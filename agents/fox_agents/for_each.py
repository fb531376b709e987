"""An agent that is made from its rules, for a list of them."""

import functools
import random
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from cachetools import RRCache

from fox_agents.solvers.resources import available_memory
from fox_agents.system.sizes import size_of
from fox_envs import Decisions, Policy, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.task import Task

T = TypeVar("T")

_MOST_BYTES = 2e9
# However small they are, since a split may have no end.
_MOST_KEPT = 4096


@dataclass
class _Entry(Generic[T]):
    thing: T
    uses: int = 0


class Kept(Generic[T]):
    """What `make` gave for each rule set, up to `room` bytes, and always the latest."""

    def __init__(self, make: Callable[[Rules], T], room: float = _MOST_BYTES) -> None:
        self._make, self._room = make, room
        room = max(int(min(room, available_memory() / 2)), 1)
        size = functools.partial(_size_within, room, _lent_to(make))
        # Games step under their rule sets in turn, so the one used longest ago is wanted next.
        self._made: RRCache[Rules, _Entry[T]] = RRCache(room, random.Random(0).choice, size)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._make, self._room)

    def __call__(self, rules: Rules) -> T:
        with self._lock:
            entry = self._made.get(rules) or _Entry(self._make(rules))
            entry.uses += 1
            # An agent may build tables as it is used, so it is measured whenever its uses double.
            if entry.uses.bit_count() == 1:
                self._made.pop(rules, None)
                self._made[rules] = entry
            return entry.thing


def _lent_to(make: Callable[..., object]) -> list[object]:
    """An opponent or a user's model is there whether or not anything is kept."""
    given = list(make.args) if isinstance(make, functools.partial) else []
    return given + [each for task in given if isinstance(task, Task) for each in task.others]


def _size_within(room: int, borrowed: list[object], entry: object) -> int:
    return min(max(size_of(entry, borrowed), room // _MOST_KEPT), room)


class ForEach(Policy):
    """Makes one for each rule set when it first plays there."""

    def __init__(self, made: Kept[Policy], first: Rules) -> None:
        self._made, one = made, made(first)
        self.name, self.manner, self.discount = one.name, one.manner, one.discount
        self.reads_state, self.thread_safe = one.reads_state, one.thread_safe

    def under(self, rules: Rules) -> Policy:
        return self._made(rules)

    def act(self, decisions: Decisions) -> Ints:
        return self.under(decisions.rules).act(decisions)

    def probabilities(self, decisions: Decisions) -> Floats | None:
        return self.under(decisions.rules).probabilities(decisions)

    def expected_returns(self, decisions: Decisions) -> Floats | None:
        return self.under(decisions.rules).expected_returns(decisions)

    def initial_memory(self, rules: Rules) -> Any:
        return self.under(rules).initial_memory(rules)

    def check(self, rules: Rules) -> None:
        self.under(rules)

    def check_all(self, rule_sets: Iterable[Rules]) -> None:
        """Making them all now could mean solving them all twice."""

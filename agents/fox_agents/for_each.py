"""An agent that is made from its rules, for a list of them."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

import psutil

from fox_agents.solvers.resources import available_memory
from fox_envs import Decisions, Policy, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.partners import Partners

T = TypeVar("T")

# Many games step under all their rule sets in turn, so keeping fewer would be keeping none.
_MOST_KEPT = 4096
_MOST_BYTES = 2e9


class Kept(Generic[T]):
    """What `make` gave for the latest rule sets, while the process has not grown by too much."""

    def __init__(self, make: Callable[[Rules], T], most: int = _MOST_KEPT) -> None:
        self._make, self._most = make, most
        self._made: OrderedDict[Rules, T] = OrderedDict()
        self._limit = _memory_in_use() + min(_MOST_BYTES, available_memory() / 2)
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._make, self._most)

    def __call__(self, rules: Rules) -> T:
        with self._lock:
            if rules not in self._made:
                if len(self._made) >= self._most or (self._made and _memory_in_use() > self._limit):
                    self._made.popitem(last=False)
                self._made[rules] = self._make(rules)
            self._made.move_to_end(rules)
            return self._made[rules]


def _memory_in_use() -> int:
    return psutil.Process().memory_info().rss


class ForEach(Policy):
    """Makes one for each rule set when it first plays there."""

    def __init__(self, made: Kept[Policy], first: Rules) -> None:
        self.under, one = made, made(first)
        self.name, self.reads_state, self.thread_safe = one.name, one.reads_state, one.thread_safe

    def act(self, decisions: Decisions) -> Ints:
        return self.under(decisions.rules).act(decisions)

    def probabilities(self, decisions: Decisions) -> Floats | None:
        return self.under(decisions.rules).probabilities(decisions)

    def initial_memory(self, rules: Rules) -> Any:
        return self.under(rules).initial_memory(rules)

    def check(self, rules: Rules) -> None:
        self.under(rules)

    def check_all(self, rule_sets: Iterable[Rules]) -> None:
        """Making them all now could mean solving them all twice."""


def under(others: Policy | None, rules: Rules) -> Policy | None:
    """The opponent or the partners as they are for one rule set, which a solver may know."""
    if isinstance(others, Partners):
        return Partners([under(each, rules) or each for each in others.members], rules.players)
    return others.under(rules) if isinstance(others, ForEach) else others

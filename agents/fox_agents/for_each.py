"""An agent that is made from its rules, for a list of them."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from fox_envs import Decisions, Policy, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.partners import Partners


class ForEach(Policy):
    """Makes one for each rule set when it first plays there, and keeps the latest `kept`."""

    def __init__(self, make: Callable[[Rules], Policy], first: Rules, kept: int) -> None:
        self._make, self._first, self._kept = make, first, kept
        self.under = functools.lru_cache(kept)(make)
        one = self.under(first)
        self.name, self.reads_state, self.thread_safe = one.name, one.reads_state, one.thread_safe

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._make, self._first, self._kept)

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

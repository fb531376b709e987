"""The questions that every solver answers."""

from abc import ABC, abstractmethod
from typing import Generic, TypeAlias, TypeVar

from fox_agents.solvers.resources import OnProgress
from fox_agents.solvers.solution import Solution
from fox_envs import FoxError, Policy, Rules
from fox_envs.catalog import load_game

RulesT = TypeVar("RulesT", bound=Rules)
#: Who holds the other seats; None for a team.
Rival: TypeAlias = Policy | None


class Solver(ABC, Generic[RulesT]):
    #: The agents that play its tables.
    agents: tuple[str, ...] = ("optimal",)

    @abstractmethod
    def optimum(self, rules: RulesT, opponent: Rival, report: OnProgress) -> Solution: ...

    def best_known(self, rules: RulesT, opponent: Rival, report: OnProgress) -> Solution:
        """The optimum, or a bound on it where it is out of reach."""
        return self.optimum(rules, opponent, report)

    @abstractmethod
    def at_hand(self, rules: RulesT, opponent: Rival, report: OnProgress) -> Solution | None:
        """The optimum or a bound, if one is cached or quick to find."""

    @abstractmethod
    def is_within_reach(self, rules: RulesT) -> bool:
        """Whether the optimum against the reference baseline takes a few minutes at most."""

    @abstractmethod
    def policy_value(
        self, rules: RulesT, policy: Policy, opponent: Rival, report: OnProgress
    ) -> Solution: ...

    def self_play(self, rules: RulesT, policy: Policy, report: OnProgress) -> Solution:
        """A policy's value when it holds every seat, and its exploitability."""
        return self.equilibrium(rules, report)

    def equilibrium(self, rules: RulesT, report: OnProgress) -> Solution:
        if load_game(rules).cooperative:
            raise FoxError(
                f"{rules.game} is co-operative, so it has no equilibrium or exploitability"
            )
        raise FoxError(f"there is no solver for an equilibrium of {rules.game}")

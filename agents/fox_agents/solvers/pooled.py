"""Figures against a pool, as the mean of those against its members."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fox_agents.pool import draws
from fox_agents.solvers.effort import QUICK_LIST, Work
from fox_agents.solvers.generic import Solver
from fox_agents.solvers.resources import OnProgress
from fox_agents.solvers.solution import Solution, mean_of
from fox_envs import FoxError, Policy
from fox_envs.task import Task


class PoolSolver(Solver[Any]):
    """The mean of the best responses is a bound, since each knows whom it meets."""

    def __init__(self, task: Task[Any], kind: type[Solver[Any]]) -> None:
        super().__init__(task)
        self._shares, tables = zip(*draws(task), strict=True)
        self._solvers = [kind(table) for table in tables]

    def optimum(self, report: OnProgress) -> Solution:
        raise FoxError(
            f"no table holds perfect play with {self.others.name}, which depends on what the game "
            "has shown of the member; take optimal for one member, with load_agent"
        )

    def best_known(self, report: OnProgress) -> Solution:
        return self._mean([solver.best_known(report) for solver in self._solvers])

    def known(self) -> Solution | None:
        return self._mean_if_all(lambda solver: solver.known())

    def quick(self, report: OnProgress) -> Work | None:
        works = [solver.quick(report) for solver in self._solvers]
        pairs = zip(works, self._solvers, strict=True)
        seconds = sum(work.seconds for work in works if work)
        if seconds > QUICK_LIST or not all(work or solver.known() for work, solver in pairs):
            return None
        return Work(seconds, lambda report: self._mean_if_all(lambda each: each.unasked(report)))

    def at_hand(self, report: OnProgress) -> None:
        return None

    def within_reach(self, report: OnProgress) -> None:
        return None

    def policy_value(self, policy: Policy, report: OnProgress) -> Solution:
        return self._mean([solver.policy_value(policy, report) for solver in self._solvers])

    def _mean_if_all(self, find: Callable[[Solver[Any]], Solution | None]) -> Solution | None:
        found = [each for each in map(find, self._solvers) if each is not None]
        return self._mean(found) if len(found) == len(self._solvers) else None

    def _mean(self, solutions: list[Solution]) -> Solution:
        mean = replace(mean_of(solutions, self._shares), opponent=self.others.name)
        is_bound = mean.kind == "optimum" and len(solutions) > 1
        return replace(mean, kind="upper_bound") if is_bound else mean

"""The questions that the Outfoxed! solver answers."""

import contextlib
import dataclasses
import functools
import math

from fox_agents.outfoxed.solver import bound
from fox_agents.outfoxed.solver.bound import MOST_QUICK_NODES, Bounds, tightest_cached
from fox_agents.outfoxed.solver.merging import merge_alike
from fox_agents.outfoxed.solver.problem import Problem
from fox_agents.outfoxed.solver.scripts import SCRIPTS
from fox_agents.outfoxed.solver.table_policy import TablePolicy
from fox_agents.solvers.cache import CacheEntry
from fox_agents.solvers.effort import BRIEF, QUICK, Work
from fox_agents.solvers.generic import MOST_POSITIONS, Solver, follow_policy
from fox_agents.solvers.graph import Merge, require_room
from fox_agents.solvers.memoryless import HasMemoryError, plays_by_chance
from fox_agents.solvers.resources import OnProgress, TooLargeError
from fox_agents.solvers.shipped import shipped_solution
from fox_agents.solvers.solution import Solution, tightest
from fox_envs import FoxError, Policy
from fox_envs.games.outfoxed.rules import OutfoxedRules
from fox_envs.task import Task

VERSION = 1
_QUICK_NODES = 20_000
# Beside partners who are no scripts, every decision is listed. The user's code, whose speed we do
# not know, is taken to be this many times slower.
_DECISIONS_A_SECOND = 30_000
_UNKNOWN_CODE = 5
# From memory, cards that are wrongly kept or removed multiply the positions about this much.
_MISJUDGING = 10


class OutfoxedSolver(Solver[OutfoxedRules]):
    @property
    def _team(self) -> "OutfoxedSolver":
        """For the same rules without partners."""
        return OutfoxedSolver(self.task.against(None))

    @property
    def _is_scripted(self) -> bool:
        """From memory, a script may misjudge a card, which leads out of the tables."""
        return all(type(each) in SCRIPTS and not self.rules.from_memory for each in self.others)

    def optimum(self, report: OnProgress) -> Solution:
        problem = Problem(self.rules)
        if self._is_scripted:
            return self._swept(problem, report)
        if problem.decisions > 10 * MOST_POSITIONS:
            raise TooLargeError(
                f"beside {self.others.name}, these rules have about {float(problem.decisions):.0e} "
                "positions to list, which is too many"
            )
        return super().optimum(report)

    def _swept(self, problem: Problem, report: OnProgress) -> Solution:
        if not (entry := self._swept_entry).path.exists():
            problem.require_room(self.task.seats)
        knowledge = problem.deductions.layers()
        tables = entry.load_or_build(lambda: problem.tables(knowledge, self.others, report))
        layers = [tables[f"clues {clues}"] for clues in range(len(knowledge))]
        return self._optimum_of(tables, TablePolicy(problem, knowledge, layers))

    @property
    def _swept_entry(self) -> CacheEntry:
        kinds = [type(each).__name__ for each in self.others]
        problem = f"best response beside {kinds}" if kinds else "optimum"
        return CacheEntry(self.rules, problem, VERSION)

    def best_known(self, report: OnProgress) -> Solution:
        if self.others:
            # A partner with a memory has no best response that a table could hold.
            with contextlib.suppress(TooLargeError, HasMemoryError):
                if not self._is_scripted or Problem(self.rules).is_bearable:
                    return self.optimum(report)
            return self._as_a_bound(self._team.best_known(report))
        problem = Problem(self.rules)
        if problem.is_bearable or self._swept_entry.load():
            return self._swept(problem, report)
        if (shipped := _shipped_bound(self.rules)) is not None:
            return tightest(shipped, tightest_cached(self.rules)) or shipped
        return Bounds(problem).usual(report)

    def bound(self, detail: int, report: OnProgress) -> Solution:
        return Bounds(Problem(self.rules)).with_detail(detail, report)

    def known(self) -> Solution | None:
        found = super().known()
        if not self.others:
            return tightest(found, tightest_cached(self.rules))
        if found is None and (team := self._team.known()) is not None:
            return self._as_a_bound(team)
        return found

    def quick(self, report: OnProgress) -> Work | None:
        if self.others:
            return self._quick_beside(report)
        if (work := super().quick(report)) or _shipped_bound(self.rules):
            return work
        with contextlib.suppress(TooLargeError):
            return Bounds(Problem(self.rules, MOST_QUICK_NODES)).quick()
        return None

    def _quick_beside(self, report: OnProgress) -> Work | None:
        """The best response, or else what bounds it."""

        def from_team(report: OnProgress) -> Solution | None:
            team = self._team.unasked(report)
            return team and self._as_a_bound(team)

        def best_response(report: OnProgress) -> Solution | None:
            # Partners who cannot say how they play still get their games evaluated.
            with contextlib.suppress(FoxError):
                return self.optimum(report)
            return from_team(report)

        patience = QUICK if self._entry() else BRIEF
        if (seconds := self._seconds(patience, report)) <= patience:
            return Work(seconds, best_response)
        work = self._team.quick(report)
        return work and Work(work.seconds, from_team)

    def _as_a_bound(self, team: Solution) -> Solution:
        """No partners do better than perfect ones."""
        return dataclasses.replace(team, kind="upper_bound", opponent=self.others.name, policy=None)

    def is_within_reach(self) -> bool:
        with contextlib.suppress(TooLargeError):
            return Problem(self.rules, _QUICK_NODES).is_bearable
        return False

    def _entry(self) -> CacheEntry | None:
        return self._swept_entry if self._is_scripted else super()._entry()

    def _seconds(self, patience: float, report: OnProgress) -> float:
        try:
            problem = Problem(self.rules, _QUICK_NODES)
        except TooLargeError:
            return math.inf
        if self._is_scripted:
            return problem.seconds(seats=self.task.seats)
        decisions = problem.decisions * (_MISJUDGING if self.rules.from_memory else 1)
        seconds = decisions / _DECISIONS_A_SECOND
        return seconds * (1 if self._entry() else _UNKNOWN_CODE)

    def version_of(self, solution: Solution) -> str:
        return f"{VERSION}.{bound.VERSION}" if solution.kind == "upper_bound" else str(VERSION)

    def merge(self) -> Merge:
        return functools.partial(merge_alike, self.rules)

    def count_positions(self) -> float:
        return Problem(self.rules).decisions

    def policy_value(self, policy: Policy, report: OnProgress) -> Solution:
        problem = Problem(self.rules)
        problem.require_room()
        if any(plays_by_chance(each, self.rules) for each in [policy, *self.others]):
            require_room(problem.decisions)  # it may go anywhere
        return follow_policy(self.task, policy, report, math.inf)


def _shipped_bound(rules: OutfoxedRules) -> Solution | None:
    """It has more detail than any that is proved without being asked for."""
    found = shipped_solution(Task.of(rules))
    return found if found is not None and found.kind == "upper_bound" else None

"""The questions that the Outfoxed! solver answers."""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from fox_agents.outfoxed.solver import bound
from fox_agents.outfoxed.solver.beside import values_beside
from fox_agents.outfoxed.solver.bound import MOST_QUICK_NODES, Bounds, tightest_cached
from fox_agents.outfoxed.solver.knowledge import Knowledge
from fox_agents.outfoxed.solver.merging import merge_alike
from fox_agents.outfoxed.solver.problem import Problem
from fox_agents.outfoxed.solver.scripts import SCRIPTS
from fox_agents.outfoxed.solver.sweep import (
    all_lives,
    opening_value,
)
from fox_agents.outfoxed.solver.table_policy import TablePolicy
from fox_agents.solvers.cache import CacheEntry
from fox_agents.solvers.effort import BRIEF, QUICK, Work
from fox_agents.solvers.generic import MOST_POSITIONS, Solver, follow_policy
from fox_agents.solvers.graph import Merge, require_room
from fox_agents.solvers.memoryless import HasMemoryError, plays_by_chance
from fox_agents.solvers.resources import (
    OnProgress,
    TooLargeError,
    require_memory,
)
from fox_agents.solvers.shipped import shipped_solution
from fox_agents.solvers.solution import Solution, tightest
from fox_agents.trained.tensors import Tensors
from fox_envs import FoxError, Policy
from fox_envs.arrays import Floats
from fox_envs.games.outfoxed.rules import OutfoxedRules
from fox_envs.task import Others, Task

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
    def _has_scripts(self) -> bool:
        """From memory, a script may misjudge a card, which leads out of the tables."""
        kinds = {type(each) for each in self.others}
        return bool(kinds) and kinds <= {*SCRIPTS} and not self.rules.from_memory

    def optimum(self, report: OnProgress) -> Solution:
        if not self.others:
            return _optimum(Problem(self.rules), report)
        if self._has_scripts:
            return _beside_scripts(Problem(self.rules), self.others, report)
        if (decisions := Problem(self.rules).decisions) > 10 * MOST_POSITIONS:
            raise TooLargeError(
                f"beside {self.others.name}, these rules have about {float(decisions):.0e} "
                "positions to list, which is too many"
            )
        return super().optimum(report)

    def best_known(self, report: OnProgress) -> Solution:
        if self.others:
            # A partner with a memory has no best response that a table could hold.
            with contextlib.suppress(TooLargeError, HasMemoryError):
                if not self._has_scripts or Problem(self.rules).is_bearable:
                    return self.optimum(report)
            return _as_a_bound(self._team.best_known(report), self.others)
        problem = Problem(self.rules)
        if problem.is_bearable or _exact_entry(self.rules).load():
            return _optimum(problem, report)
        if (shipped := _shipped_bound(self.rules)) is not None:
            return tightest(shipped, tightest_cached(self.rules)) or shipped
        return Bounds(self.rules, problem.deductions).usual(report)

    def bound(self, detail: int, report: OnProgress) -> Solution:
        return Bounds(self.rules, Problem(self.rules).deductions).with_detail(detail, report)

    def known(self) -> Solution | None:
        found = super().known()
        if not self.others:
            return tightest(found, tightest_cached(self.rules))
        return found or _as_a_bound_if_any(self._team.known(), self.others)

    def quick(self, report: OnProgress) -> Work | None:
        if self.others:
            return self._quick_beside(report)
        if (work := super().quick(report)) or _shipped_bound(self.rules):
            return work
        with contextlib.suppress(TooLargeError):
            return Bounds(self.rules, Problem(self.rules, MOST_QUICK_NODES).deductions).quick()
        return None

    def _quick_beside(self, report: OnProgress) -> Work | None:
        """The best response, or else what bounds it."""
        patience = QUICK if self._entry() else BRIEF
        seconds = self._seconds(patience, report)

        def run(report: OnProgress) -> Solution | None:
            if seconds <= patience:
                # Partners who cannot say how they play still get their games evaluated.
                with contextlib.suppress(FoxError):
                    return self.optimum(report)
            return _as_a_bound_if_any(self._team.unasked(report), self.others)

        if seconds <= patience:
            return Work(seconds, run)
        team = self._team.quick(report)
        return team and Work(team.seconds, run)

    def is_within_reach(self) -> bool:
        with contextlib.suppress(TooLargeError):
            return Problem(self.rules, _QUICK_NODES).is_bearable
        return False

    def within_reach(self, report: OnProgress) -> Solution | None:
        if self._has_scripts and self.is_within_reach():
            return self.optimum(report)
        return super().within_reach(report)

    def _entry(self) -> CacheEntry | None:
        if not self.others:
            return _exact_entry(self.rules)
        if self._has_scripts:
            return _beside_entry(self.rules, self.others)
        return super()._entry()

    def _seconds(self, patience: float, report: OnProgress) -> float:
        try:
            problem = Problem(self.rules, _QUICK_NODES)
        except TooLargeError:
            return math.inf
        if not self.others or self._has_scripts:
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


def _exact_entry(rules: OutfoxedRules) -> CacheEntry:
    return CacheEntry(rules, "optimum", VERSION)


def _optimum(problem: Problem, report: OnProgress) -> Solution:
    entry = _exact_entry(problem.rules)
    if not entry.path.exists():
        problem.require_room()
    knowledge, board = problem.deductions.layers(), problem.board

    def build() -> Tensors:
        problem.require_room()
        kept = all_lives(problem.sweeps(knowledge, report), problem.lives)
        value = opening_value(knowledge[0], kept[0][-1], board.opening)
        return {"by_seat": np.array([value])} | {f"clues {n}": each for n, each in enumerate(kept)}

    return _solution(problem, knowledge, entry.load_or_build(build))


def _solution(problem: Problem, knowledge: Sequence[Knowledge], tables: Tensors) -> Solution:
    layers = [tables[f"clues {clues}"] for clues in range(len(knowledge))]
    policy = TablePolicy(problem.game, problem.deductions, knowledge, problem.board, layers)
    return Solution.of_tables(problem.rules, "optimum", tables, policy=policy)


def _beside_entry(rules: OutfoxedRules, partners: Others) -> CacheEntry:
    kinds = [type(each).__name__ for each in partners]
    return CacheEntry(rules, f"best response beside {kinds}", VERSION)


def _beside_scripts(problem: Problem, partners: Others, report: OnProgress) -> Solution:
    rules, board = problem.rules, problem.board
    if not (entry := _beside_entry(rules, partners)).path.exists():
        require_memory(rules.players * problem.memory, "solving beside partners")
    knowledge = problem.deductions.layers()

    def build() -> Tensors:
        by_place: list[Floats] = []

        def after_own_turn() -> Iterator[list[Floats]]:
            """All that the seat's choices need."""
            sweeps = values_beside(partners, problem.deductions, knowledge, board)
            for lives, tables in enumerate(sweeps, start=1):
                report("Solving", lives / problem.lives)
                by_place[:] = tables[0]
                yield [each[1] for each in tables]

        kept = all_lives(after_own_turn(), problem.lives)
        openings = (by_place[-seat] for seat in range(rules.players))
        by_seat = [opening_value(knowledge[0], table, board.opening) for table in openings]
        return {"by_seat": np.array(by_seat)} | {f"clues {n}": each for n, each in enumerate(kept)}

    found = _solution(problem, knowledge, entry.load_or_build(build))
    return dataclasses.replace(found, opponent=partners.name)


def _as_a_bound(team: Solution, partners: Others) -> Solution:
    """No partners do better than perfect ones."""
    return dataclasses.replace(team, kind="upper_bound", opponent=partners.name, policy=None)


def _as_a_bound_if_any(team: Solution | None, partners: Others) -> Solution | None:
    return team and _as_a_bound(team, partners)


def _shipped_bound(rules: OutfoxedRules) -> Solution | None:
    """It has more detail than any that is proved without being asked for."""
    found = shipped_solution(Task.of(rules))
    return found if found is not None and found.kind == "upper_bound" else None

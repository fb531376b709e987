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
from fox_agents.solvers.generic import MOST_POSITIONS, Rival, Solver, follow_policy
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
from fox_envs.engine.partners import in_turn, taken_apart
from fox_envs.games.outfoxed.rules import OutfoxedRules

VERSION = 1
_QUICK_NODES = 20_000
# Beside partners who are no scripts, every decision is listed. The user's code, whose speed we do
# not know, is taken to be this many times slower.
_DECISIONS_A_SECOND = 30_000
_UNKNOWN_CODE = 5
# From memory, cards that are wrongly kept or removed multiply the positions about this much.
_MISJUDGING = 10


class OutfoxedSolver(Solver[OutfoxedRules]):
    """Its `opponent` is the partners, if there are any."""

    def optimum(self, rules: OutfoxedRules, opponent: Rival, report: OnProgress) -> Solution:
        if opponent is None:
            return _optimum(Problem(rules), report)
        if _are_scripts(rules, opponent):
            return _beside_scripts(Problem(rules), opponent, report)
        if (decisions := Problem(rules).decisions) > 10 * MOST_POSITIONS:
            raise TooLargeError(
                f"beside {opponent.name}, these rules have about {float(decisions):.0e} "
                "positions to list, which is too many"
            )
        return super().optimum(rules, opponent, report)

    def best_known(self, rules: OutfoxedRules, opponent: Rival, report: OnProgress) -> Solution:
        if opponent is not None:
            # A partner with a memory has no best response that a table could hold.
            with contextlib.suppress(TooLargeError, HasMemoryError):
                if not _are_scripts(rules, opponent) or Problem(rules).is_bearable:
                    return self.optimum(rules, opponent, report)
            return _as_a_bound(self.best_known(rules, None, report), opponent)
        problem = Problem(rules)
        if problem.is_bearable or _exact_entry(rules).load():
            return _optimum(problem, report)
        if (shipped := _shipped_bound(rules)) is not None:
            return tightest(shipped, tightest_cached(rules)) or shipped
        return Bounds(rules, problem.deductions).usual(report)

    def bound(self, rules: OutfoxedRules, detail: int, report: OnProgress) -> Solution:
        return Bounds(rules, Problem(rules).deductions).with_detail(detail, report)

    def known(self, rules: OutfoxedRules, opponent: Rival) -> Solution | None:
        found = super().known(rules, opponent)
        if opponent is None:
            return tightest(found, tightest_cached(rules))
        return found or _as_a_bound_if_any(self.known(rules, None), opponent)

    def quick(self, rules: OutfoxedRules, opponent: Rival, report: OnProgress) -> Work | None:
        if opponent is not None:
            return self._quick_beside(rules, opponent, report)
        if (work := super().quick(rules, None, report)) or _shipped_bound(rules):
            return work
        with contextlib.suppress(TooLargeError):
            return Bounds(rules, Problem(rules, MOST_QUICK_NODES).deductions).quick()
        return None

    def _quick_beside(
        self, rules: OutfoxedRules, partners: Policy, report: OnProgress
    ) -> Work | None:
        """The best response, or else what bounds it."""
        patience = QUICK if self._entry(rules, partners) else BRIEF
        seconds = self._seconds(rules, partners, patience, report)

        def run(report: OnProgress) -> Solution | None:
            if seconds <= patience:
                # Partners who cannot say how they play still get their games evaluated.
                with contextlib.suppress(FoxError):
                    return self.optimum(rules, partners, report)
            return _as_a_bound_if_any(self.unasked(rules, None, report), partners)

        if seconds <= patience:
            return Work(seconds, run)
        team = self.quick(rules, None, report)
        return team and Work(team.seconds, run)

    def is_within_reach(self, rules: OutfoxedRules) -> bool:
        with contextlib.suppress(TooLargeError):
            return Problem(rules, _QUICK_NODES).is_bearable
        return False

    def within_reach(
        self, rules: OutfoxedRules, opponent: Rival, report: OnProgress
    ) -> Solution | None:
        if _are_scripts(rules, opponent) and self.is_within_reach(rules):
            return self.optimum(rules, opponent, report)
        return super().within_reach(rules, opponent, report)

    def _entry(self, rules: OutfoxedRules, opponent: Rival) -> CacheEntry | None:
        if opponent is None:
            return _exact_entry(rules)
        if _are_scripts(rules, opponent):
            return _beside_entry(rules, opponent)
        return super()._entry(rules, opponent)

    def _seconds(
        self, rules: OutfoxedRules, opponent: Rival, patience: float, report: OnProgress
    ) -> float:
        try:
            problem = Problem(rules, _QUICK_NODES)
        except TooLargeError:
            return math.inf
        if opponent is None or _are_scripts(rules, opponent):
            return problem.seconds(seats=1 if opponent is None else rules.players)
        decisions = problem.decisions * (_MISJUDGING if rules.from_memory else 1)
        seconds = decisions / _DECISIONS_A_SECOND
        return seconds * (1 if self._entry(rules, opponent) else _UNKNOWN_CODE)

    def version_of(self, solution: Solution) -> str:
        return f"{VERSION}.{bound.VERSION}" if solution.kind == "upper_bound" else str(VERSION)

    def merge(self, rules: OutfoxedRules, opponent: Rival) -> Merge:
        return functools.partial(merge_alike, rules)

    def count_positions(self, rules: OutfoxedRules, opponent: Rival) -> float:
        return Problem(rules).decisions

    def policy_value(
        self, rules: OutfoxedRules, policy: Policy, opponent: Rival, report: OnProgress
    ) -> Solution:
        problem = Problem(rules)
        problem.require_room()
        if any(plays_by_chance(each, rules) for each in taken_apart(policy, opponent)):
            require_room(problem.decisions)  # it may go anywhere
        return follow_policy(rules, policy, opponent, report, math.inf)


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


def _are_scripts(rules: OutfoxedRules, partners: Rival) -> bool:
    """From memory, a script may misjudge a card, which leads out of the tables."""
    kinds = {type(each) for each in in_turn(partners, rules.players)}
    return bool(kinds) and kinds <= {*SCRIPTS} and not rules.from_memory


def _beside_entry(rules: OutfoxedRules, partners: Policy) -> CacheEntry:
    kinds = [type(each).__name__ for each in in_turn(partners, rules.players)]
    return CacheEntry(rules, f"best response beside {kinds}", VERSION)


def _beside_scripts(problem: Problem, partners: Policy, report: OnProgress) -> Solution:
    rules, board = problem.rules, problem.board
    if not (entry := _beside_entry(rules, partners)).path.exists():
        require_memory(rules.players * problem.memory, "solving beside partners")
    knowledge = problem.deductions.layers()

    def build() -> Tensors:
        members = in_turn(partners, rules.players)
        by_place: list[Floats] = []

        def after_own_turn() -> Iterator[list[Floats]]:
            """All that the seat's choices need."""
            sweeps = values_beside(members, problem.deductions, knowledge, board)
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


def _as_a_bound(team: Solution, partners: Policy) -> Solution:
    """No partners do better than perfect ones."""
    return dataclasses.replace(team, kind="upper_bound", opponent=partners.name, policy=None)


def _as_a_bound_if_any(team: Solution | None, partners: Policy) -> Solution | None:
    return team and _as_a_bound(team, partners)


def _shipped_bound(rules: OutfoxedRules) -> Solution | None:
    """It has more detail than any that is proved without being asked for."""
    found = shipped_solution(rules, None)
    return found if found is not None and found.kind == "upper_bound" else None

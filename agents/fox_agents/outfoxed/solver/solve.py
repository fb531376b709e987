"""The questions that the Outfoxed! solver answers."""

import contextlib
import functools
import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from fox_agents.outfoxed.solver.bound import Bounds, tightest_cached
from fox_agents.outfoxed.solver.knowledge import Deductions, Knowledge
from fox_agents.outfoxed.solver.merging import merge_alike
from fox_agents.outfoxed.solver.routes import ExactMap
from fox_agents.outfoxed.solver.sweep import (
    all_lives,
    opening_value,
    starting_lives,
    values_by_lives,
)
from fox_agents.outfoxed.solver.table_policy import TablePolicy
from fox_agents.solvers.cache import CacheEntry
from fox_agents.solvers.generic import Rival, Solver, follow_policy
from fox_agents.solvers.graph import Merge, require_room
from fox_agents.solvers.memoryless import plays_by_chance
from fox_agents.solvers.resources import (
    OnProgress,
    TooLargeError,
    available_memory,
    require_memory,
    too_large,
)
from fox_agents.solvers.solution import Solution
from fox_agents.trained.tensors import Tensors
from fox_envs import Policy
from fox_envs.arrays import Floats
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.rules import OutfoxedRules

VERSION = 1
# Moves looked at in one sweep of all the tables: about a second's worth, and a few minutes'.
_QUICK = 5e7
_BEARABLE = 1e11
_QUICK_NODES = 20_000
_FEW_NODES = 200
_BYTES_A_NODE = 400
_BYTES_A_MOVE = 100


class _Problem:
    def __init__(self, rules: OutfoxedRules, most_nodes: float = math.inf) -> None:
        """Raises `TooLargeError` if there are more knowledge nodes than that, or than can fit."""
        game = Outfoxed.of(rules)
        self.game, self.rules, self.lives = game, rules, starting_lives(rules)
        self.deductions = Deductions(game, min(most_nodes, available_memory() / _BYTES_A_NODE))
        self.board, sizes = ExactMap(game), self.deductions.sizes
        if not self.deductions.is_complete:
            raise too_large(_BYTES_A_NODE * sum(sizes), "listing what the team can know", "over")
        routes = [self.board.most_nodes(clues) for clues in range(len(sizes))]
        self.positions = self.lives * sum(a * b for a, b in zip(sizes, routes, strict=True))
        spaces = len(game.board.spaces)
        # A layer with few knowledge nodes leaves vectors half empty, and is no quicker.
        rows = sum(max(a, _FEW_NODES) * b for a, b in zip(sizes, routes, strict=True))
        self.work = self.lives * rows * spaces
        # The tables are held twice while they are written to the cache.
        self.memory = 12 * self.positions + _BYTES_A_NODE * sum(sizes)
        self.memory += _BYTES_A_MOVE * spaces * max(routes)

    @property
    def decisions(self) -> int:
        """Each position comes again with every throw."""
        return self.positions * int(np.count_nonzero(self.game.tables["search_chance"]))

    @property
    def is_bearable(self) -> bool:
        return self.work <= _BEARABLE and self.memory <= available_memory()

    def require_room(self) -> None:
        require_memory(self.memory, f"solving {float(self.positions):.1e} positions exactly")

    def sweeps(self, knowledge: Sequence[Knowledge], report: OnProgress) -> Iterator[list[Floats]]:
        report("Solving", 0)
        routes = [self.board.layer(clues) for clues in range(len(knowledge))]
        sweeps = itertools.islice(values_by_lives(self.game, knowledge, routes), self.lives)
        for lives, tables in enumerate(sweeps, start=1):
            yield tables
            report("Solving", lives / self.lives)


class OutfoxedSolver(Solver[OutfoxedRules]):
    def optimum(self, rules: OutfoxedRules, opponent: Rival, report: OnProgress) -> Solution:
        return _optimum(_Problem(rules), report)

    def best_known(self, rules: OutfoxedRules, opponent: Rival, report: OnProgress) -> Solution:
        problem = _Problem(rules)
        if problem.is_bearable:
            return _optimum(problem, report)
        if (tables := _exact_entry(rules).load()) is not None:
            return _solution(problem, problem.deductions.layers(), tables)
        return Bounds(rules, problem.deductions).usual(report)

    def bound(self, rules: OutfoxedRules, detail: int, report: OnProgress) -> Solution:
        return Bounds(rules, _Problem(rules).deductions).with_detail(detail, report)

    def is_within_reach(self, rules: OutfoxedRules) -> bool:
        with contextlib.suppress(TooLargeError):
            return _Problem(rules, _QUICK_NODES).is_bearable
        return False

    def at_hand(self, rules: OutfoxedRules, opponent: Rival, report: OnProgress) -> Solution | None:
        with contextlib.suppress(TooLargeError):
            if (tables := _exact_entry(rules).load()) is not None:
                problem = _Problem(rules)
                return _solution(problem, problem.deductions.layers(), tables)
            if (problem := _Problem(rules, _QUICK_NODES)).work <= _QUICK:
                return _optimum(problem, report)
        return tightest_cached(rules)

    def merge(self, rules: OutfoxedRules, opponent: Rival) -> Merge:
        return functools.partial(merge_alike, rules)

    def count_positions(self, rules: OutfoxedRules, opponent: Rival) -> float:
        return _Problem(rules).decisions

    def policy_value(
        self, rules: OutfoxedRules, policy: Policy, opponent: Rival, report: OnProgress
    ) -> Solution:
        problem = _Problem(rules)
        problem.require_room()
        if plays_by_chance(policy, rules):
            require_room(problem.decisions)  # it may go anywhere
        return follow_policy(rules, policy, None, report, math.inf)


def _exact_entry(rules: OutfoxedRules) -> CacheEntry:
    return CacheEntry(rules, "optimum", VERSION)


def _optimum(problem: _Problem, report: OnProgress) -> Solution:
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


def _solution(problem: _Problem, knowledge: Sequence[Knowledge], tables: Tensors) -> Solution:
    layers = [tables[f"clues {clues}"] for clues in range(len(knowledge))]
    policy = TablePolicy(problem.game, problem.deductions, knowledge, problem.board, layers)
    return Solution.of_tables(problem.rules, "optimum", tables, policy=policy)

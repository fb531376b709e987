"""The questions that the Outfoxed! solver answers."""

import contextlib
import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from fox_agents.outfoxed.solver.beside import values_beside
from fox_agents.outfoxed.solver.bound import Bounds, tightest_cached
from fox_agents.outfoxed.solver.knowledge import Deductions, Knowledge
from fox_agents.outfoxed.solver.merging import merge_alike
from fox_agents.outfoxed.solver.routes import ExactMap
from fox_agents.outfoxed.solver.scripts import SCRIPTS
from fox_agents.outfoxed.solver.sweep import (
    all_lives,
    opening_value,
    starting_lives,
    values_by_lives,
)
from fox_agents.outfoxed.solver.table_policy import TablePolicy
from fox_agents.solvers.cache import CacheEntry
from fox_agents.solvers.generic import MOST_POSITIONS, Rival, Solver, follow_policy
from fox_agents.solvers.graph import Merge, require_room
from fox_agents.solvers.memoryless import HasMemoryError, plays_by_chance
from fox_agents.solvers.resources import (
    OnProgress,
    TooLargeError,
    available_memory,
    require_memory,
    too_large,
)
from fox_agents.solvers.solution import Solution
from fox_agents.trained.tensors import Tensors
from fox_envs import FoxError, Policy
from fox_envs.arrays import Floats
from fox_envs.engine.partners import in_turn, taken_apart
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.rules import OutfoxedRules

VERSION = 1
# Moves looked at in one sweep of all the tables: about a second's worth, and a few minutes'.
_QUICK = 5e7
_BEARABLE = 1e11
_QUICK_NODES = 20_000
# Beside partners who are no scripts, every decision is listed. This many take ten seconds. A
# fifth as many are allowed beside the user's code, whose speed we do not know.
_QUICK_DECISIONS = 300_000
# From memory, cards that are wrongly kept or removed multiply the positions about this much.
_MISJUDGING = 10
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
    """Its `opponent` is the partners, if there are any."""

    def optimum(self, rules: OutfoxedRules, opponent: Rival, report: OnProgress) -> Solution:
        if opponent is None:
            return _optimum(_Problem(rules), report)
        if _are_scripts(rules, opponent):
            return _beside_scripts(_Problem(rules), opponent, report)
        if (decisions := _Problem(rules).decisions) > 10 * MOST_POSITIONS:
            raise TooLargeError(
                f"beside {opponent.name}, these rules have about {float(decisions):.0e} "
                "positions to list, which is too many"
            )
        return super().optimum(rules, opponent, report)

    def best_known(self, rules: OutfoxedRules, opponent: Rival, report: OnProgress) -> Solution:
        if opponent is not None:
            # A partner with a memory has no best response that a table could hold.
            with contextlib.suppress(TooLargeError, HasMemoryError):
                if not _are_scripts(rules, opponent) or _Problem(rules).is_bearable:
                    return self.optimum(rules, opponent, report)
            return _as_a_bound(self.best_known(rules, None, report), opponent)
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

    def at_hand(
        self, rules: OutfoxedRules, opponent: Rival, report: OnProgress, patience: int = 1
    ) -> Solution | None:
        if opponent is not None:
            if found := self._at_hand_beside(rules, opponent, report, patience):
                return found
            team = self.at_hand(rules, None, report, patience)
            return team and _as_a_bound(team, opponent)
        with contextlib.suppress(TooLargeError):
            if (tables := _exact_entry(rules).load()) is not None:
                problem = _Problem(rules)
                return _solution(problem, problem.deductions.layers(), tables)
            if (problem := _Problem(rules, _QUICK_NODES)).work <= patience * _QUICK:
                return _optimum(problem, report)
        return tightest_cached(rules)

    def within_reach(
        self, rules: OutfoxedRules, opponent: Rival, report: OnProgress
    ) -> Solution | None:
        if _are_scripts(rules, opponent) and self.is_within_reach(rules):
            return self.optimum(rules, opponent, report)
        return super().within_reach(rules, opponent, report)

    def _at_hand_beside(
        self, rules: OutfoxedRules, partners: Policy, report: OnProgress, patience: int
    ) -> Solution | None:
        # Partners who cannot say how they play still get their games evaluated.
        with contextlib.suppress(FoxError):
            if _are_scripts(rules, partners):
                is_cached = _beside_entry(rules, partners).path.exists()
                is_quick = is_cached or _Problem(rules, _QUICK_NODES).work <= patience * _QUICK
            else:
                entry = self._entry(rules, partners)
                is_quick = bool(entry and entry.path.exists()) or self._is_quick(rules, partners)
            if is_quick:
                return self.optimum(rules, partners, report)
        return None

    def _is_quick(self, rules: OutfoxedRules, opponent: Rival, patience: int = 1) -> bool:
        """No more patient in a list, since partners in Python are asked about every position."""
        most = _QUICK_DECISIONS if self._entry(rules, opponent) else _QUICK_DECISIONS // 5
        most //= _MISJUDGING if rules.from_memory else 1
        with contextlib.suppress(TooLargeError):
            return _Problem(rules, _QUICK_NODES).decisions <= most
        return False

    def merge(self, rules: OutfoxedRules, opponent: Rival) -> Merge:
        return functools.partial(merge_alike, rules)

    def count_positions(self, rules: OutfoxedRules, opponent: Rival) -> float:
        return _Problem(rules).decisions

    def policy_value(
        self, rules: OutfoxedRules, policy: Policy, opponent: Rival, report: OnProgress
    ) -> Solution:
        problem = _Problem(rules)
        problem.require_room()
        if any(plays_by_chance(each, rules) for each in taken_apart(policy, opponent)):
            require_room(problem.decisions)  # it may go anywhere
        return follow_policy(rules, policy, opponent, report, math.inf)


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


def _are_scripts(rules: OutfoxedRules, partners: Rival) -> bool:
    """From memory, a script may misjudge a card, which leads out of the tables."""
    kinds = {type(each) for each in in_turn(partners, rules.players)}
    return bool(kinds) and kinds <= {*SCRIPTS} and not rules.from_memory


def _beside_entry(rules: OutfoxedRules, partners: Policy) -> CacheEntry:
    kinds = [type(each).__name__ for each in in_turn(partners, rules.players)]
    return CacheEntry(rules, f"best response beside {kinds}", VERSION)


def _beside_scripts(problem: _Problem, partners: Policy, report: OnProgress) -> Solution:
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

"""An upper bound on the optimum. Its *detail* is the number of regions in its easier game."""

import functools
import itertools
from collections.abc import Callable, Sequence

import numpy as np

from fox_agents.outfoxed.solver.bisimulation import merged
from fox_agents.outfoxed.solver.knowledge import Knowledge
from fox_agents.outfoxed.solver.problem import Problem
from fox_agents.outfoxed.solver.regions import RegionMap, divisions
from fox_agents.outfoxed.solver.sweep import (
    opening_value,
    scratch_bytes,
    starting_lives,
    values_by_lives,
)
from fox_agents.solvers.cache import CacheEntry
from fox_agents.solvers.effort import BRIEF, OVERHEAD, QUICK, Work
from fox_agents.solvers.resources import OnProgress, available_memory, require_memory
from fox_agents.solvers.solution import Solution
from fox_agents.trained.tensors import Tensors
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.rules import OutfoxedRules
from fox_envs.settings.validation import checked_number

VERSION = 2
# Unless more is asked for: the values in all tables with up to 12 lives, and the routes in a layer.
_USUAL_VALUES = 4.5e8
_USUAL_LIVES = 12
_USUAL_ROUTES = 50_000
_BYTES_A_NODE = 800
_BYTES_A_MOVE = 16
_BYTES_A_LISTED_MOVE = 100
# Seconds to merge one state of knowledge, and to sweep one value for one life.
_MERGING, _SWEEPING = 1e-5, 1e-8
#: More states of knowledge than this leave no time for a quick bound.
MOST_QUICK_NODES = (QUICK - BRIEF) / _MERGING
_ACTIVITY = "Proving a bound"


def tightest_cached(rules: OutfoxedRules) -> Solution | None:
    return _tightest(rules, _entry(rules).load() or {})


class Bounds:
    """The cache holds each layer's number of classes, and each detail's values by lives."""

    def __init__(self, problem: Problem) -> None:
        self._rules, self._game, self._deductions = problem.rules, problem.game, problem.deductions
        self._lives, self._stored = problem.lives, _entry(problem.rules).load() or {}
        self._boards = [RegionMap(self._game, regions) for regions in divisions(self._game)]

    def usual(self, report: OnProgress) -> Solution:
        """With the most detail that is quick and fits in memory, or more if that is cached."""
        return self._finest(self._is_affordable, report)

    def quick(self) -> Work | None:
        """With the most detail that sweeps in seconds, or more if that is cached."""

        def run(report: OnProgress) -> Solution:
            if "classes" not in self._stored:
                report(_ACTIVITY, 0)
            return self._finest(self._is_brief, report)

        # Before merging, which is itself the work, there are only the larger numbers to go by.
        sizes = self._deductions.sizes
        least, most = (self._seconds(detail, sizes) for detail in (1, len(self._boards)))
        seconds = OVERHEAD + _MERGING * sum(sizes) + max(least, min(most, BRIEF))
        return Work(seconds, run) if seconds <= QUICK else None

    def _finest(self, is_allowed: Callable[[int], bool], report: OnProgress) -> Solution:
        detail = max(itertools.takewhile(is_allowed, range(2, len(self._boards) + 1)), default=1)
        found = _tightest(self._rules, self._stored, least=detail)
        return found or self.with_detail(detail, report)

    def with_detail(self, detail: int, report: OnProgress) -> Solution:
        detail = checked_number("detail", detail, 1, len(self._boards))
        if (found := _read(self._rules, self._stored, detail)) is not None:
            return found
        require_memory(self._memory(detail), f"a bound of detail {detail}")
        values = self._by_lives(self._boards[detail - 1], report)
        # Read again, since another process may have added to it meanwhile.
        entry = _entry(self._rules)
        news = {"classes": np.array(self._classes), f"detail {detail}": np.array(values)}
        entry.store((entry.load() or {}) | news)
        return Solution(self._rules, "upper_bound", values[-1:], detail=detail)

    def _by_lives(self, board: RegionMap, report: OnProgress) -> list[float]:
        report(_ACTIVITY, 0)
        knowledge, values = self._knowledge, []
        sweeps = values_by_lives(self._game, knowledge, board.layer)
        for tables in itertools.islice(sweeps, self._lives):
            values.append(opening_value(knowledge[0], tables[0], board.opening))
            report(_ACTIVITY, len(values) / self._lives)
        return values

    @functools.cached_property
    def _knowledge(self) -> list[Knowledge]:
        nodes = sum(self._deductions.sizes)
        require_memory(_BYTES_A_NODE * nodes, f"a bound over {nodes:,} states of knowledge")
        return merged(self._deductions.layers())

    @functools.cached_property
    def _classes(self) -> list[int]:
        if "classes" in self._stored:
            return list(map(int, self._stored["classes"]))
        return [len(layer.guess) for layer in self._knowledge]

    def _is_affordable(self, detail: int) -> bool:
        values = self._values(detail, self._classes)
        return (
            max(self._routes(detail)) <= _USUAL_ROUTES
            and values * max(self._lives / _USUAL_LIVES, 1) <= _USUAL_VALUES
            and self._memory(detail) <= available_memory()
        )

    def _is_brief(self, detail: int) -> bool:
        is_listable = max(self._routes(detail)) <= _USUAL_ROUTES
        return is_listable and self._seconds(detail, self._classes) <= BRIEF

    def _seconds(self, detail: int, nodes: Sequence[int]) -> float:
        return _SWEEPING * self._lives * self._values(detail, nodes)

    def _routes(self, detail: int) -> list[int]:
        layers = range(len(self._deductions.sizes))
        return [self._boards[detail - 1].most_nodes(clues) for clues in layers]

    def _values(self, detail: int, nodes: Sequence[int]) -> int:
        return sum(a * b for a, b in zip(nodes, self._routes(detail), strict=True))

    def _memory(self, detail: int) -> int:
        routes = self._routes(detail)
        moves = (detail + 1) * (_BYTES_A_MOVE * sum(routes) + _BYTES_A_LISTED_MOVE * max(routes))
        knowledge = _BYTES_A_NODE * sum(self._deductions.sizes)
        tables = 4 * self._values(detail, self._classes)
        return tables + knowledge + moves + scratch_bytes(max(routes))


def _entry(rules: OutfoxedRules) -> CacheEntry:
    """One for all rules that differ only in their lives, or in testing memory."""
    alike = rules.model_copy(update={"track_length": 1, "fox_steps": 1, "from_memory": False})
    return CacheEntry(alike, "upper bound", VERSION)


def _read(rules: OutfoxedRules, stored: Tensors, detail: int) -> Solution | None:
    lives, values = starting_lives(rules), stored.get(f"detail {detail}", np.zeros(0))
    if len(values) < lives:
        return None
    return Solution(rules, "upper_bound", [float(values[lives - 1])], detail=detail)


def _tightest(rules: OutfoxedRules, stored: Tensors, least: int = 1) -> Solution | None:
    details = range(len(Outfoxed.of(rules).board.paw_spaces), least - 1, -1)
    return next(filter(None, (_read(rules, stored, detail) for detail in details)), None)

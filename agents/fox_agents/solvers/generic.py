"""Value iteration over every position of any small game, through its chance interface alone."""

import contextlib
import functools
import math
import warnings
from collections.abc import Sequence
from typing import Any, Generic

import numpy as np

from fox_agents.solvers.cache import CacheEntry
from fox_agents.solvers.effort import A_MOMENT, BRIEF, QUICK, Work
from fox_agents.solvers.graph import MAX_SWEEPS, OPENING, SETTLED, Graph, Merge, keys_of
from fox_agents.solvers.listed_policy import ListedPolicy
from fox_agents.solvers.memoryless import HasMemoryError, action_chances, plays_by_chance
from fox_agents.solvers.resources import OnProgress, TooLargeError, silent
from fox_agents.solvers.shipped import shipped_solution
from fox_agents.solvers.solution import Solution, tightest
from fox_agents.solvers.stalling import moves_to_an_ending
from fox_agents.trained.tensors import Tensors
from fox_agents.value_policy import ValuePolicy
from fox_envs import Decisions, FoxError, Policy, Rules
from fox_envs.arrays import Floats, Records
from fox_envs.catalog import load_game
from fox_envs.engine.compiler import kernel_cache
from fox_envs.engine.game import RulesT
from fox_envs.engine.plan import Script
from fox_envs.scripted import script_of
from fox_envs.task import Others, Task

VERSION = 2
# About a second's worth of positions, and a few minutes'.
_A_SECOND = 50_000
MOST_POSITIONS = 2_500_000
# They are listed once to count them and again to solve, so this many take about half a minute.
_MOST_COUNTED = 500_000


class Solver(Generic[RulesT]):
    """For a task with one rule set. A game that knows quicker ways overrides these."""

    #: The agents that play its tables.
    agents: tuple[str, ...] = ("optimal",)

    def __init__(self, task: Task[RulesT]) -> None:
        self.task, self.rules, self.others = task, task.rules, task.others

    def optimum(self, report: OnProgress) -> Solution:
        build = functools.partial(self._tables, report)
        entry = self._entry()
        return self._solution(entry.load_or_build(build) if entry else build())

    def best_known(self, report: OnProgress) -> Solution:
        """The optimum, or a bound on it where it is out of reach."""
        return self.optimum(report)

    def bound(self, detail: int, report: OnProgress) -> Solution:
        raise FoxError(f"detail is for a bound, and the solver of {self.rules.game} proves none")

    def known(self) -> Solution | None:
        """The tightest figures that are shipped, or were proved before. They have no policy."""
        shipped = shipped_solution(self.task)
        if shipped is not None and shipped.kind == "optimum":
            return shipped
        entry = self._entry()
        if entry is None or (tables := entry.load()) is None:
            return shipped
        return self._optimum_of(tables)

    def quick(self, report: OnProgress) -> Work | None:
        """What is solved unasked. The user's code is not asked about every position unasked."""
        if self._entry() is None:
            return None
        seconds = self._seconds(QUICK, report)
        return Work(seconds, self.optimum) if seconds <= QUICK else None

    def unasked(self, report: OnProgress) -> Solution | None:
        """What is `quick`, or what is `known` if that is tighter.

        So whether it has a policy does not depend on the cache.
        """
        found = None
        if (work := self.quick(report)) is not None:
            try:
                with contextlib.suppress(HasMemoryError):
                    found = work.run(report)
            except TooLargeError as error:
                warnings.warn(f"the rules were not solved: {error}", stacklevel=2)
        if found is not None and found.kind == "optimum":
            return found
        return tightest(found, self.known())

    def figures(self, report: OnProgress) -> Solution | None:
        """Those of `unasked`, sooner, for a caller that needs no policy."""
        found = self.known()
        return found if found and found.kind == "optimum" else self.unasked(report)

    def at_hand(self, report: OnProgress) -> Solution | None:
        """The optimum, if it is cached or takes only a moment."""
        if (entry := self._entry()) is not None:
            with contextlib.suppress(TooLargeError):
                if self._seconds(A_MOMENT, report) <= A_MOMENT or entry.load():
                    return self.optimum(report)
        return None

    def within_reach(self, report: OnProgress) -> Solution | None:
        """The optimum, if it takes a few minutes at most against this opponent."""
        # Any opponent but a script is asked about every position, which could take hours.
        with contextlib.suppress(FoxError):
            fits = self._is_scripted and self.is_within_reach()
            if fits or self._seconds(BRIEF, report) <= BRIEF:
                return self.optimum(report)
        return None

    def is_within_reach(self) -> bool:
        """Whether the optimum against the reference baseline takes a few minutes at most."""
        return math.isfinite(_few_positions(self.rules))

    def policy_value(self, policy: Policy, report: OnProgress) -> Solution:
        return follow_policy(self.task, policy, report, MOST_POSITIONS)

    def self_play(self, policy: Policy, report: OnProgress) -> Solution:
        """A policy's value when it holds every seat, and its exploitability."""
        _require_rivals(self.rules)
        solver = type(self)(self.task.against(policy))
        played, best = solver.policy_value(policy, report), solver.optimum(report)
        gain = max(*np.subtract(best.by_seat, played.by_seat).tolist(), 0.0)
        figures = max(played.residual, best.residual), played.converged and best.converged
        return Solution(self.rules, "policy", played.by_seat, *figures, policy.name, None, gain)

    def equilibrium(self, report: OnProgress) -> Solution:
        _require_rivals(self.rules)
        raise FoxError(f"there is no solver for an equilibrium of {self.rules.game}")

    def merge(self) -> Merge | None:
        """How `as_mdp` finds the positions that are one state. Each action must keep its number.

        Unless the game is co-operative, the seats must stay apart too.
        """
        return None

    def count_positions(self) -> float | None:
        """About how many decisions `merge` leaves, if that is known without listing them."""
        return None

    def version_of(self, solution: Solution) -> str:
        """Of the code that finds such a solution. It changes when the figures may."""
        return str(self._version())

    @property
    def _is_scripted(self) -> bool:
        """Whether the other seats, if any, cost the solver no more than the baseline does."""
        return not self.task.has_partners and Script.PYTHON not in map(script_of, self.others)

    def _optimum_of(self, tables: Tensors, policy: ValuePolicy | None = None) -> Solution:
        name = self.others.name
        return Solution.of_tables(self.rules, "optimum", tables, opponent=name, policy=policy)

    def _entry(self) -> CacheEntry | None:
        key = self.task.identity.key
        return CacheEntry(self.rules, f"best response to {key}", self._version()) if key else None

    def _version(self) -> int | str:
        """With the game's source, since its author may change the rules in it."""
        return f"{VERSION} {kernel_cache.digest([type(load_game(self.rules))])}"

    def _seconds(self, patience: float, report: OnProgress) -> float:
        """About how long `optimum` takes. Past `patience`, any larger number will do."""
        positions = _few_positions(self.rules)
        if math.isinf(positions) and patience > A_MOMENT:
            entry = CacheEntry(self.rules, f"positions up to {_MOST_COUNTED}", self._version())
            positions = entry.load_or_build(
                lambda: {"count": np.array([_positions(self.rules, _MOST_COUNTED, report)])}
            )["count"].item()
        return positions / _A_SECOND

    def _solution(self, tables: Tensors) -> Solution:
        return self._optimum_of(tables, ListedPolicy(self.rules, tables, bool(self.others)))

    def _tables(self, report: OnProgress) -> Tensors:
        refuse_memories(self.task)
        graph = whole_graph(self.task, report, MOST_POSITIONS)
        positions, seats = graph.positions(), self.task.seats
        found = []
        for seat in range(seats):
            if seat and len(self.others.distinct) > 1:
                # The same positions, in the same order, with other partners in each seat.
                graph = whole_graph(self.task, report, MOST_POSITIONS, seat)
            report("Finding the best response", seat / seats)
            chooses = (positions["player"] == seat) | (not self.others)
            own, residual = iterate(graph, seat, chooses := np.append(True, chooses))
            found.append((own, residual, moves_to_an_ending(graph, seat, own, chooses)))
        return listed_tables(positions, found)


def listed_tables(positions: Records, found: Sequence[tuple[Floats, float, Any]]) -> Tensors:
    """For a `ListedPolicy`, from each seat's values, residual and distances, the opening first."""
    values, residuals, distances = map(np.array, zip(*found, strict=True))
    order = np.argsort(keys_of(positions))
    return {
        "by_seat": values[:, 0],
        "residual": residuals.max(keepdims=True),
        "converged": residuals.max(keepdims=True) < SETTLED,
        "positions": keys_of(positions)[order].view(np.uint8),
        "values": values[:, 1:][:, order],
        "distances": distances[:, 1:][:, order],
    }


def follow_policy(task: Task[Any], policy: Policy, report: OnProgress, most: float) -> Solution:
    """A memoryless policy's win chance from each seat, over the positions that it can reach."""

    def value(seat: int) -> tuple[float, float]:
        def play(decisions: Decisions) -> Floats:
            return chances_by_seat([policy, *task.others], seat, decisions)

        following = functools.partial(report, f"Following {policy.name} everywhere")
        graph = Graph(task.rules, play, following, most_positions=most, seats_apart=task.seats > 1)
        return graph.win_chance(seat)

    plays_by_chance(policy, task.rules)
    refuse_memories(task)
    by_seat, going = zip(*map(value, range(task.seats)), strict=True)
    figures = list(by_seat), max(going), max(going) < SETTLED
    return Solution(task.rules, "policy", *figures, task.others.name)


def refuse_memories(task: Task[Any]) -> None:
    for each in task.others.distinct:
        plays_by_chance(each, task.rules)


def chances_by_seat(policies: Sequence[Policy], first_seat: int, decisions: Decisions) -> Floats:
    """Each row's chances, from the policy that is as many places after the first seat."""
    if len(Others(policies).distinct) == 1:
        return action_chances(policies[0], decisions)
    chances = np.zeros(decisions.masks.shape)
    for place, policy in enumerate(policies):
        if len(rows := np.flatnonzero(decisions.seats == (first_seat + place) % len(policies))):
            chances[rows] = action_chances(policy, decisions.take(rows))
    return chances


def _require_rivals(rules: Rules) -> None:
    if load_game(rules).cooperative:
        raise FoxError(f"{rules.game} is co-operative, so it has no equilibrium or exploitability")


@functools.lru_cache(maxsize=256)
def _few_positions(rules: Rules) -> float:
    return _positions(rules, _A_SECOND, silent)


def _positions(rules: Rules, most: int, report: OnProgress) -> float:
    """Infinite if there are more than that."""
    with contextlib.suppress(TooLargeError):
        return float(min(whole_graph(Task.of(rules), report, most).size, most))
    return math.inf


def whole_graph(
    task: Task[Any], report: OnProgress, most: int, seat: int = 0, **options: Any
) -> Graph:
    """Every position that any play leads to. The `options` are those of `Graph`.

    Partners who differ sit after `seat`.
    """
    others = task.others

    def play(decisions: Decisions) -> Any:
        if not others:
            return decisions.masks
        return chances_by_seat([others[0], *others], seat, decisions)

    listing = functools.partial(report, "Listing the positions")
    return Graph(task.rules, play, listing, True, most, seats_apart=bool(others), **options)


def iterate(graph: Graph, seat: int, chooses: Any, losing: bool = False) -> tuple[Floats, float]:
    """The seat's win chances from the opening on, rising from zero, and their last change."""
    values, residual = graph.wins(seat), 1.0
    if losing:  # the chances of every other ending instead
        values[:OPENING] = 1 - values[:OPENING]
    firsts = np.searchsorted(graph.nodes, np.arange(OPENING, graph.size))
    for _ in range(MAX_SWEEPS):
        by_move = np.bincount(graph.moves, graph.chances * values[graph.targets])
        expected = np.add.reduceat(by_move * graph.shares, firsts)
        later = np.where(chooses, np.maximum.reduceat(by_move, firsts), expected)
        residual, values[OPENING:] = float((later - values[OPENING:]).max()), later
        if residual < SETTLED:
            break
    return values[OPENING:], residual

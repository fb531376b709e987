"""The questions that the race solver answers."""

import functools
from collections.abc import Sequence

import numpy as np

from fox_agents.fleeting_foxes.solver.effort import seconds_to_solve
from fox_agents.fleeting_foxes.solver.grid import Grid
from fox_agents.fleeting_foxes.solver.iteration import Values, equilibrium_values, seat_values
from fox_agents.fleeting_foxes.solver.kernels import Rule
from fox_agents.fleeting_foxes.solver.movers import (
    choices_shape,
    is_symmetric,
    mover_bytes,
    seats_to_tabulate,
    seats_to_tell_apart,
    seats_to_value,
    tabulate,
)
from fox_agents.fleeting_foxes.solver.sweeper import Mover, Sweeper, scratch_bytes
from fox_agents.fleeting_foxes.solver.table_policy import TablePolicy
from fox_agents.solvers.cache import CacheEntry
from fox_agents.solvers.generic import Solver
from fox_agents.solvers.graph import Merge
from fox_agents.solvers.resources import OnProgress, require_memory
from fox_agents.solvers.solution import SETTLED, Solution
from fox_agents.trained.tensors import Tensors
from fox_envs import Policy
from fox_envs.arrays import Records
from fox_envs.games.fleeting_foxes.rules import RaceRules

VERSION = 3
# Opponents that we know solve in a minute or two on a grid of this many positions and die faces.
_BEARABLE = 50_000_000
_BEST = Mover(Rule.BEST)


class RaceSolver(Solver[RaceRules]):
    agents = ("optimal", "equilibrium")

    @property
    def opponent(self) -> Policy:
        return self.others[0]

    def _tables(self, report: OnProgress) -> Tensors:
        grid = Grid(self.rules, is_symmetric(self.opponent))
        seats = seats_to_value(grid, [self.opponent])
        _require_memory(grid, [self.opponent], kept_tables=3 * seats)
        sweeper = Sweeper(grid)
        rivals = _movers(sweeper, self.opponent, report)
        values = _for_each_seat(sweeper, seats, [_BEST] * self.rules.players, rivals, report)
        return {"ends": np.stack([each.end for each in values]), **_summary(values)}

    def _solution(self, tables: Tensors) -> Solution:
        grid = Grid(self.rules, is_symmetric(self.opponent))
        policy = TablePolicy(grid, tables["ends"], "optimal", bool(tables["converged"][0]))
        return self._optimum_of(tables, policy)

    def _version(self) -> int:
        return VERSION

    def _seconds(self, patience: float, report: OnProgress) -> float:
        return seconds_to_solve(self.rules, self.opponent)

    def is_within_reach(self) -> bool:
        grid = Grid(self.rules)
        return bool(grid.size * len(grid.faces) <= _BEARABLE)

    def merge(self) -> Merge | None:
        merge = functools.partial(_within_period, self.rules.period)
        return merge if is_symmetric(self.opponent) else None

    def count_positions(self) -> float:
        grid = Grid(self.rules, is_symmetric(self.opponent))
        # Few foxes are on the last spot.
        rows: int = self.rules.players * grid.hens * (grid.spots - 1) ** grid.foxes
        return rows * len(grid.choice_points) * len(grid.faces)

    def policy_value(self, policy: Policy, report: OnProgress) -> Solution:
        grid = Grid(self.rules, is_symmetric(policy) and is_symmetric(self.opponent))
        seats = seats_to_value(grid, [policy, self.opponent])
        _require_memory(grid, [policy, self.opponent], kept_tables=seats)
        sweeper = Sweeper(grid)
        rivals = _movers(sweeper, self.opponent, report)
        own = rivals if policy is self.opponent else _movers(sweeper, policy, report)
        summary = _summary(_for_each_seat(sweeper, seats, own, rivals, report))
        return Solution.of_tables(self.rules, "policy", summary, opponent=self.opponent.name)

    def self_play(self, policy: Policy, report: OnProgress) -> Solution:
        grid = Grid(self.rules, is_symmetric(policy))
        seats = seats_to_value(grid, [policy])
        _require_memory(grid, [policy], kept_tables=2 * seats)
        sweeper = Sweeper(grid)
        summary = _self_play(sweeper, seats, _movers(sweeper, policy, report), report)
        return Solution.of_tables(self.rules, "policy", summary, opponent=policy.name)

    def equilibrium(self, report: OnProgress) -> Solution:
        """The values and the exploitability are measured on the policy, settled or not."""
        grid = Grid(self.rules)

        def build() -> Tensors:
            seats, shape = seats_to_tell_apart(self.rules), choices_shape(grid)
            choices = seats * np.prod(shape, dtype=float)
            kept_tables = seats * (2 * self.rules.players + 3) - self.rules.players
            _require_memory(grid, [], kept_tables, choices)
            movers = [Mover(Rule.NOTED, np.zeros(shape, np.int8)) for _ in range(seats)]
            sweeper = Sweeper(grid)
            ends, residual = equilibrium_values(sweeper, movers, report)
            measured = _self_play(sweeper, seats, movers * (self.rules.players // seats), report)
            return measured | {
                "ends": ends,
                "residual": np.maximum(measured["residual"], residual),
                "converged": measured["converged"] & (residual < SETTLED),
            }

        tables = CacheEntry(self.rules, "equilibrium", VERSION).load_or_build(build)
        policy = TablePolicy(grid, tables["ends"], "equilibrium", bool(tables["converged"][0]))
        return Solution.of_tables(
            self.rules, "equilibrium", tables, opponent=policy.name, policy=policy
        )


def _within_period(period: int, records: Records) -> None:
    records["hen"] %= period
    records["square"] %= period


def _movers(sweeper: Sweeper, policy: Policy, report: OnProgress) -> list[Mover]:
    seats = range(seats_to_tabulate(sweeper.grid, policy))
    movers = [tabulate(sweeper, policy, seat, report) for seat in seats]
    return movers * (sweeper.grid.rules.players // len(movers))


def _for_each_seat(
    sweeper: Sweeper, seats: int, own: list[Mover], rivals: list[Mover], report: OnProgress
) -> list[Values]:
    activity = "Finding the best response" if own[0] is _BEST else "Valuing the policy"
    found = []
    for seat in range(seats):
        in_turn = [(seat + place) % seats for place in range(len(rivals))]
        movers = [own[seat], *rivals[seat + 1 :], *rivals[:seat]]
        found.append(seat_values(sweeper, in_turn, movers, report, activity))
    return found


def _self_play(sweeper: Sweeper, seats: int, movers: list[Mover], report: OnProgress) -> Tensors:
    played = _summary(_for_each_seat(sweeper, seats, movers, movers, report))
    best = _summary(_for_each_seat(sweeper, seats, [_BEST] * len(movers), movers, report))
    return {
        "by_seat": played["by_seat"],
        "residual": np.maximum(played["residual"], best["residual"]),
        "converged": played["converged"] & best["converged"],
        "exploitability": np.array([max(*(best["by_seat"] - played["by_seat"]), 0.0)]),
    }


def _summary(values: Sequence[Values]) -> Tensors:
    seats = range(len(values[0].opening))
    return {
        "by_seat": np.array([values[seat % len(values)].opening[seat] for seat in seats]),
        "residual": np.array([max(each.residual for each in values)]),
        "converged": np.array([all(each.converged for each in values)]),
    }


def _require_memory(grid: Grid, policies: list[Policy], kept_tables: int, extra: float = 0) -> None:
    tables = 4 * grid.size * (grid.rules.players + kept_tables)
    movers = sum(seats_to_tabulate(grid, each) * mover_bytes(grid, each) for each in set(policies))
    # Listing the positions of one hen square takes about this much for each.
    listing = 64 * grid.row_size
    require_memory(
        tables + movers + listing + scratch_bytes(grid) + extra,
        f"solving {grid.size:,} positions",
    )

"""Backing values up through one turn, on all cores."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fox_agents.fleeting_foxes.solver.grid import CAUGHT, Grid
from fox_agents.fleeting_foxes.solver.kernels import Rule, add_hen_move, sweep_turn
from fox_agents.value_policy import TIE
from fox_envs.arrays import Floats, Ints
from fox_envs.threads import cores, side_by_side, split

_NO_CHOICES = np.zeros((0, 0, 0), np.int8)
_NO_WEIGHTS = np.zeros((0, 0, 0, 0), np.float32)
# Below this many positions, handing work to threads costs more than it saves.
_WORTH_THREADS = 100_000


class Mover(NamedTuple):
    """How one seat plays. Both tables are [hen, choice point, face, (fox,) position]."""

    rule: Rule
    choices: Ints | None = None
    weights: Floats | None = None


class _Share(NamedTuple):
    """One thread's squares of the hen, and its scratch."""

    hens: range
    layers: Floats
    options: Floats


def threads_for(grid: Grid) -> int:
    return min(cores(), grid.hens) if grid.size >= _WORTH_THREADS else 1


def scratch_bytes(grid: Grid) -> int:
    return threads_for(grid) * 4 * (grid.row_size << grid.foxes)


def _strides(grid: Grid, seat: int) -> Ints:
    """Where a seat's foxes lie in the next seat's table. With two players, the seats differ."""
    now, following = (grid.rules.foxes_from(each % grid.rules.players) for each in (seat, seat + 1))
    return np.array([grid.spots ** (grid.foxes - 1 - following.index(fox)) for fox in now])


class Sweeper:
    """A *start* table has values before a turn's first roll; an *end* table, before the hen's."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._shares = [
            _Share(
                range(grid.hens)[part],
                np.empty((1 << grid.foxes, grid.row_size), np.float32),
                np.empty((grid.foxes + 1, grid.spots**2), np.float32),
            )
            for part in split(grid.hens, threads_for(grid))
        ]
        self._after_hen = [grid.after_hen(hen) for hen in range(grid.hens)]
        self._strides = [_strides(grid, seat) for seat in range(grid.rules.players)]

        outer, inner = np.divmod(np.arange(grid.spots**2), grid.spots)
        later_outer, later_inner = grid.after_die[..., outer], grid.after_die[..., inner]
        self._block_moves = np.stack(
            [
                np.where(later_outer == CAUGHT, CAUGHT, later_outer * grid.spots + inner),
                np.where(later_inner == CAUGHT, CAUGHT, outer * grid.spots + later_inner),
            ],
            axis=1,
        ).astype(np.int32, order="C")

    def back_through_hen(self, next_start: Floats, end: Floats, seat: int) -> None:
        """Overwrite the `end` of a seat's turn."""
        grid, strides = self.grid, self._strides[seat]

        def sweep(hen: int, _share: _Share) -> None:
            end[hen] = 0
            for pips, chance, after in zip(
                grid.hen_faces, grid.hen_chances, self._after_hen[hen], strict=True
            ):
                later = next_start[(hen + pips) % grid.hens]
                add_hen_move(end[hen], later, after, strides, chance)

        self._for_each_hen(sweep)

    def back_through_foxes(self, end: Floats, start: Floats, mover: Mover, wins: Floats) -> float:
        """Overwrite `start`, and return its largest change."""
        changes = np.zeros(self.grid.hens)

        def sweep(hen: int, share: _Share) -> None:
            _, layers, options = share
            self._sweep_turn(hen, end, layers, mover, wins, options)
            change = np.subtract(layers[0], start[hen], out=layers[1])
            changes[hen] = max(change.max(), -change.min())
            start[hen] = layers[0]

        self._for_each_hen(sweep)
        return float(changes.max())

    def write_layers(self, end: Floats, layers: Floats) -> None:
        """The mover's best win chance before each roll, by [hen, moved foxes, position]."""
        best, wins = Mover(Rule.BEST), self.grid.wins(0)
        self._for_each_hen(
            lambda hen, share: self._sweep_turn(hen, end, layers[hen], best, wins, share.options)
        )

    def _sweep_turn(
        self, hen: int, end: Floats, layers: Floats, mover: Mover, wins: Floats, options: Floats
    ) -> None:
        layers[-1] = end[hen]
        sweep_turn(
            layers,
            self.grid.after_die[hen],
            self._block_moves[hen],
            self.grid.face_chances,
            wins,
            mover.rule.value,
            _NO_CHOICES if mover.choices is None else mover.choices[hen],
            _NO_WEIGHTS if mover.weights is None else mover.weights[hen],
            options,
            TIE,
        )

    def _for_each_hen(self, sweep: Callable[[int, _Share], None]) -> None:
        def sweep_all(share: _Share) -> None:
            for hen in share.hens:
                sweep(hen, share)

        side_by_side(sweep_all, self._shares)

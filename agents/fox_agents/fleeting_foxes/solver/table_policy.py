"""Playing from an end table: the rest of the turn is searched in full."""

import hashlib

import numpy as np

from fox_agents.fleeting_foxes.solver.grid import CAUGHT, Grid
from fox_agents.value_policy import ValuePolicy
from fox_envs import Decisions
from fox_envs.arrays import Floats, Ints, Masks
from fox_envs.engine.compiler import compiled, kernel

# The other free foxes are searched as three axes; an axis that no fox needs has one entry.
_AXES = 3


class TablePolicy(ValuePolicy):
    thread_safe = True

    def __init__(self, grid: Grid, ends: Floats, name: str, exact: bool) -> None:
        """`ends` has an end table for each seat, or one for all if the grid is symmetric."""
        super().__init__(grid.rules)
        self.name, self.exact = name, exact
        self.grid, self.ends = grid, ends

    @property
    def identity(self) -> str:
        return f"table {hashlib.sha256(self.ends.data).hexdigest()}"

    def action_values(self, decisions: Decisions) -> Floats:
        self.check(decisions.rules)
        grid, seats, records = self.grid, decisions.seats, decisions.records
        orders = np.array([grid.rules.foxes_from(seat) for seat in range(grid.rules.players)])
        hens = records["hen"].astype(np.int64) % grid.hens
        spots = grid.spot_of[hens[:, None], np.take_along_axis(records["gap"], orders[seats], 1)]
        values = np.empty((len(decisions), grid.foxes), np.float32)
        sides = len(grid.faces) + 1
        _action_values(
            self.ends,
            grid.after_die,
            grid.face_chances,
            grid.wins(0),
            seats % len(self.ends),
            hens,
            np.searchsorted(grid.faces, records["die"]),
            np.ascontiguousarray(spots),
            np.ascontiguousarray(decisions.masks, np.int8),
            values,
            np.empty((sides,) * _AXES, np.float32),
            np.empty((_AXES, sides), np.int64),
            np.empty((_AXES, 2), np.int64),
        )
        return values.astype(np.float64)


@kernel
def _action_values(
    ends: Floats,
    after_die: Ints,
    chances: Floats,
    wins: Floats,
    tables: Ints,
    hens: Ints,
    faces: Ints,
    spots: Ints,
    masks: Masks,
    values: Floats,
    search: Floats,
    offsets: Ints,
    axes: Ints,
) -> None:
    foxes, size, unmoved = len(wins), after_die.shape[2], len(chances)
    for row in range(len(hens)):
        moves = after_die[hens[row]]
        for chosen in range(foxes):
            if not masks[row, chosen]:
                values[row, chosen] = np.nan
                continue
            landed = moves[faces[row], spots[row, chosen]]
            if landed == CAUGHT:
                values[row, chosen] = wins[chosen]
                continue

            fixed, used, stride = 0, 0, 1
            for fox in range(foxes - 1, -1, -1):
                if fox == chosen or not masks[row, fox]:
                    fixed += stride * (landed if fox == chosen else spots[row, fox])
                else:
                    for face in range(unmoved):
                        spot = moves[face, spots[row, fox]]
                        offsets[used, face] = CAUGHT if spot == CAUGHT else stride * spot
                    offsets[used, unmoved] = 0
                    axes[used, 0], axes[used, 1] = unmoved + 1, fox
                    used += 1
                stride *= size
            for axis in range(used, _AXES):
                axes[axis, 0], axes[axis, 1], offsets[axis, 0] = 1, 0, 0
            end = ends[tables[row], hens[row], fixed:]
            values[row, chosen] = _rest_of_turn(end, chances, wins, search, offsets, axes)


@compiled
def _rest_of_turn(
    end: Floats, chances: Floats, wins: Floats, search: Floats, offsets: Ints, axes: Ints
) -> np.float32:
    """`search[a, b, c]` is the value once three foxes have had those faces; the last is 'none yet'.

    `axes` holds each axis's length and fox, and `offsets` where in `end` each face takes that fox.
    """
    unmoved, nothing = len(chances), np.float32(0)
    value = nothing
    for a in range(axes[0, 0]):
        for b in range(axes[1, 0]):
            for c in range(axes[2, 0]):
                if min(offsets[0, a], offsets[1, b], offsets[2, c]) == CAUGHT:
                    continue
                if max(a, b, c) < unmoved:
                    search[a, b, c] = end[offsets[0, a] + offsets[1, b] + offsets[2, c]]
                    continue
                value = nothing
                for face in range(unmoved):
                    best = nothing
                    if a == unmoved:
                        caught = offsets[0, face] == CAUGHT
                        best = wins[axes[0, 1]] if caught else search[face, b, c]
                    if b == unmoved:
                        caught = offsets[1, face] == CAUGHT
                        best = max(best, wins[axes[1, 1]] if caught else search[a, face, c])
                    if c == unmoved:
                        caught = offsets[2, face] == CAUGHT
                        best = max(best, wins[axes[2, 1]] if caught else search[a, b, face])
                    value += chances[face] * best
                search[a, b, c] = value
    return value

"""Two ways from an end table to action values. They add in one order, so they agree to the bit."""

from typing import NamedTuple, Self

import numpy as np

from fox_agents.fleeting_foxes.solver.grid import CAUGHT, Grid
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine.bits import bit, everyone, has, signed
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.records import Ending
from fox_envs.games.fleeting_foxes.records import MAX_FOXES, MAX_PIPS, Phase, RaceState, RaceTables

# The other free foxes are searched as three axes; an axis that no fox needs has one entry.
_AXES = MAX_FOXES - 1
# Rows whose entries are all located before any is read, so that the cache misses overlap.
_AT_ONCE = 256
_KNOWN = -1


class Lookups(NamedTuple):
    """A `Grid` for compiled code."""

    #: By the hen's square.
    hens: Ints
    #: By the die's pips.
    faces: Ints
    spot_of: Ints
    after_die: Ints
    #: By fox, as the mover counts them.
    strides: Ints
    wins: Floats
    chances: Floats

    @classmethod
    def of(cls, grid: Grid) -> Self:
        return cls(
            np.arange(len(grid.rules.track)) % grid.hens,
            np.searchsorted(grid.faces, np.arange(MAX_PIPS + 1)),
            grid.spot_of,
            grid.after_die,
            grid.spots ** np.arange(grid.foxes - 1, -1, -1),
            grid.wins(0),
            grid.face_chances,
        )


def looked_up(tables: Records, grid: Lookups, layers: Floats, states: Records) -> Floats:
    """`layers` is [table, hen, moved foxes, position], with one table for all seats or for each."""
    values = np.empty((len(states), len(grid.wins)))
    entries = np.empty((_AT_ONCE, len(grid.wins)), np.int64)
    _look_up(tables, grid, layers, layers.reshape(-1), states, values, entries)
    return values


def searched(tables: Records, grid: Lookups, ends: Floats, states: Records) -> Floats:
    """By a full search of the rest of each row's turn. `ends` is [table, hen, position]."""
    values, sides = np.empty((len(states), len(grid.wins))), len(grid.chances) + 1
    search = np.empty((sides,) * _AXES, np.float32)
    offsets, axes = np.empty((_AXES, sides), np.int64), np.empty((_AXES, 2), np.int64)
    _search(tables, grid, ends, states, values, search, offsets, axes)
    return values


@compiled
def _free_foxes(race: RaceTables, state: RaceState) -> int:
    is_deciding = state.phase == Phase.GIVE_DIE and state.ending == Ending.NOT_YET
    return signed(race.free_places[state.player, state.moved]) * is_deciding


@compiled
def _spot(race: RaceTables, grid: Lookups, state: RaceState, hen: int, fox: int) -> int:
    spot: int = grid.spot_of[np.uint64(hen), state.gap[race.fox_at_place[state.player, fox]]]
    return spot


@kernel
def _look_up(
    tables: Records,
    grid: Lookups,
    layers: Floats,
    flat_layers: Floats,
    states: Records,
    values: Floats,
    entries: Ints,
) -> None:
    for first in range(0, len(states), len(entries)):
        rows = min(len(entries), len(states) - first)
        for row in range(rows):
            _locate(tables[0], grid, layers, states[first + row], entries[row], values[first + row])
        for row in range(rows):
            out = values[first + row]
            for fox in range(len(out)):
                stored = flat_layers[np.uint64(max(entries[row, fox], 0))]
                out[fox] = out[fox] if entries[row, fox] == _KNOWN else stored


@compiled
def _locate(
    race: RaceTables, grid: Lookups, layers: Floats, state: RaceState, entries: Ints, out: Floats
) -> None:
    """Each action's entry in the layers or, where it is illegal or catches the hen, its value."""
    seats, hens, sets, row_size = layers.shape
    foxes, free, hen = len(out), _free_foxes(race, state), grid.hens[state.hen]
    moves, moved = grid.after_die[hen, grid.faces[state.die]], everyone(foxes) & ~free
    here = (signed(state.player) * (seats > 1) * hens + hen) * sets * row_size
    for fox in range(foxes):
        entries[fox] = _spot(race, grid, state, hen, fox) if free else 0
        here += grid.strides[fox] * entries[fox]
    for fox in range(foxes):
        spot = entries[fox]
        landed, is_legal = moves[np.uint64(spot)], has(free, fox)
        entry = here + (moved | bit(fox)) * row_size + (landed - spot) * grid.strides[fox]
        entries[fox] = entry if is_legal & (landed != CAUGHT) else _KNOWN
        out[fox] = grid.wins[fox] if is_legal else np.nan


@kernel
def _search(
    tables: Records,
    grid: Lookups,
    ends: Floats,
    states: Records,
    values: Floats,
    search: Floats,
    offsets: Ints,
    axes: Ints,
) -> None:
    race, foxes, unmoved = tables[0], len(grid.wins), len(grid.chances)
    for row in range(len(states)):
        state = states[row]
        free, hen = _free_foxes(race, state), grid.hens[state.hen]
        moves, end = grid.after_die[hen], ends[signed(state.player) % len(ends), hen]
        for chosen in range(foxes):
            if not has(free, chosen):
                values[row, chosen] = np.nan
                continue
            landed = moves[grid.faces[state.die], _spot(race, grid, state, hen, chosen)]
            if landed == CAUGHT:
                values[row, chosen] = grid.wins[chosen]
                continue

            fixed, used = 0, 0
            for fox in range(foxes - 1, -1, -1):
                spot, stride = _spot(race, grid, state, hen, fox), grid.strides[fox]
                if fox == chosen or not has(free, fox):
                    fixed += stride * (landed if fox == chosen else spot)
                else:
                    for face in range(unmoved):
                        later = moves[face, spot]
                        offsets[used, face] = CAUGHT if later == CAUGHT else stride * later
                    offsets[used, unmoved] = 0
                    axes[used, 0], axes[used, 1] = unmoved + 1, fox
                    used += 1
            for axis in range(used, _AXES):
                axes[axis, 0], axes[axis, 1], offsets[axis, 0] = 1, 0, 0
            values[row, chosen] = _rest_of_turn(
                end[fixed:], grid.chances, grid.wins, search, offsets, axes
            )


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

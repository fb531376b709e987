"""What a seat sees of the race."""

from collections import namedtuple
from typing import Any

import numpy as np

from fox_envs.arrays import Floats, Observations
from fox_envs.engine import hooks
from fox_envs.engine.bits import signed
from fox_envs.engine.compiler import compiled, implements
from fox_envs.engine.lanes import put_fractions, put_members, put_values
from fox_envs.engine.layout import Field, Layout, put, to_move, to_move_field
from fox_envs.games.fleeting_foxes.play import gap_after, gaps_after
from fox_envs.games.fleeting_foxes.records import (
    MAX_CELLS,
    MAX_FOXES,
    MAX_PIPS,
    OTHER_RULES,
    OUTLOOK,
    RaceState,
    RaceTables,
    Shape,
)
from fox_envs.games.fleeting_foxes.rules import SQUARE_BONUS, RaceRules

# Compiled code takes the fields of a global tuple as constants.
_Constants = namedtuple("_Constants", Shape.dtype().names or ())  # type: ignore[misc]
# Where `outlook_counts` keeps each count. One takes a quarter of the room of four floats.
_SHIFTS = np.array([0, 7, 12, 21])
_MASKS = np.diff(1 << np.append(_SHIFTS, 26)).astype(np.int32)


def fields(rules: RaceRules) -> list[Field]:
    foxes, faces = rules.foxes, len(rules.fox_faces)
    return [
        to_move_field(rules.players),
        Field("hen", 1, "The hen's square, over the track's length"),
        Field("die", faces, "The die to give: one value for each number on it"),
        Field("free", foxes, "Each fox: it has not moved this turn"),
        Field("catches", foxes, "Each fox: it is free, and this die takes it to the hen"),
        Field(
            "outlook",
            foxes * OUTLOOK,
            "Each fox: its gap, over the widest possible; the chance that one die takes it to the "
            "hen; the same after the hen's move; the chance that the hen's move passes it",
        ),
        Field(
            "outlook_after", foxes * OUTLOOK, "Each fox: the same, if it is free and gets this die"
        ),
        Field(
            "squares_ahead",
            foxes * faces,
            "Each fox and number on the die: it would land on eggs (1) or the hunter (−1)",
            low=-1,
        ),
    ]


def rule_fields(rules: RaceRules) -> list[Field]:
    squares = "Each square from the hen's on: eggs (1) or the hunter (−1)"
    return [
        Field("track", len(rules.track), squares, low=-1),
        Field("hen_start", 1, "`hen_start`, over the track's length"),
        Field("fox_die", MAX_PIPS, "Each number from 1 on: its chance on the fox die"),
        Field("hen_die", MAX_PIPS, "The same for the hen's die"),
    ]


def shape_of(rules: RaceRules) -> Any:
    starts = {name: run.start for name, run in Layout(fields(rules)[1:]).slices.items()}
    shape = {"foxes": rules.foxes, "faces": len(rules.fox_faces)} | starts
    return _Constants(**{name: np.int32(value) for name, value in shape.items()})


_USUAL = shape_of(RaceRules.from_mapping({"players": MAX_FOXES}))


def fill_tables(rules: RaceRules, race: RaceTables) -> None:
    """Work out all that depends on one fox's square and gap alone. The rules are already filled."""
    length, faces = len(rules.track), rules.fox_faces
    gaps = np.arange(length + 2 + max(rules.hen_die))
    race.gaps, race.cells = len(gaps), length * len(gaps)
    race.has_usual_shape = shape_of(rules) == _USUAL
    race.face_bit[list(faces)] = 1 << np.arange(len(faces))

    squares = np.arange(length)[:, None]
    bonus = race.gain[squares, faces] - faces
    race.squares_ahead[:length, : len(faces)] = bonus / SQUARE_BONUS["E"]

    reach = race.reach[squares, rules.fox_die]
    catching = (gaps[:, None] <= reach[:, None, :]).sum(axis=2)
    later_gaps = gaps[:, None] + rules.hen_die
    passed = later_gaps > length
    catching_later = np.where(passed, 0, catching[:, np.minimum(later_gaps, length)]).sum(axis=2)
    counts = np.stack(np.broadcast_arrays(gaps, catching, catching_later, passed.sum(axis=1)), -1)
    foxes, hens = len(rules.fox_die), len(rules.hen_die)
    wholes, cells = np.array([gaps[-1], foxes, foxes * hens, hens]), squares * len(gaps) + gaps
    race.outlook[cells] = counts / wholes
    race.outlook_counts[cells] = (counts << _SHIFTS).sum(axis=-1)
    race.outlook_wholes[:] = wholes << _SHIFTS

    race.is_free[:] = race.free_places[..., None] >> np.arange(MAX_FOXES) & 1
    race.free_mask[:] = -race.is_free
    for pips in (0, *faces):
        later = race.landing[squares, pips].astype(int) * len(gaps)
        race.cell_after[pips * cells.size + cells] = later + gaps_after(race, squares, gaps, pips)
    race.has_caught[cells[:, 0]] = 1

    race.observes_rules, race.rules_at = rules.observe_rules, Layout(fields(rules)).size
    race.track_twice[: 2 * length] = np.sign([SQUARE_BONUS[kind] for kind in 2 * rules.track])
    dice = (_chances(die) for die in (rules.fox_die, rules.hen_die))
    race.other_rules[:] = np.concatenate([[rules.hen_start / length], *dice])


def _chances(die: tuple[int, ...]) -> Floats:
    return np.bincount(die, minlength=MAX_PIPS + 1)[1:] / len(die)


@implements(hooks.write_observation, RaceTables)
def write_observation(race: RaceTables, state: RaceState, seat: int, out: Observations) -> None:
    # With the usual shape as constants, the compiler leaves out all loops and length tests.
    if race.has_usual_shape:
        _observe(race, state, seat, out, _USUAL)
    else:
        _observe(race, state, seat, out, _as_tuple(race.at))
    if race.observes_rules:
        put_values(out, race.rules_at, race.length, race.track_twice[state.hen :])
        put_values(out, race.rules_at + race.length, OTHER_RULES, race.other_rules)


@compiled
def _as_tuple(at: Shape) -> Any:
    """Of the same type as `_USUAL`, so that Numba translates `_observe` only once."""
    return _Constants(  # type: ignore[call-arg]
        at.foxes,
        at.faces,
        at.hen,
        at.die,
        at.free,
        at.catches,
        at.outlook,
        at.outlook_after,
        at.squares_ahead,
    )


@compiled
def _has_short_cuts(race: RaceTables) -> bool:
    """Known while compiling."""
    return len(race.has_caught) == MAX_CELLS


@compiled
def _put_outlook(race: RaceTables, out: Observations, start: int, cell: np.uint64) -> None:
    if _has_short_cuts(race):
        put_values(out, start, OUTLOOK, race.outlook[cell])
    else:
        put_fractions(out, start, race.outlook_counts[cell], _MASKS, race.outlook_wholes)


@compiled
def _observe(race: RaceTables, state: RaceState, seat: int, out: Observations, at: Shape) -> None:
    # Locals, because the compiler would read each field again after every write.
    start, die, moved, faces = signed(race.players), state.die, state.moved, at.faces
    fox_at_place, gaps, with_die = race.fox_at_place[seat], race.gaps, np.int32(die * race.cells)
    free, catches = race.free_places[seat, moved], 0
    has_short_cuts = _has_short_cuts(race)
    # One vector, whose end the next two fields write over if there are fewer players.
    put_members(out, 0, MAX_FOXES, to_move(race, state, seat))
    put(out, start + at.hen, np.float32(state.hen) / np.float32(race.length))
    put_members(out, start + at.die, faces, race.face_bit[die])
    if has_short_cuts:
        put_values(out, start + at.free, at.foxes, race.is_free[seat, moved])
    else:
        put_members(out, start + at.free, at.foxes, free)
    for place in range(at.foxes):
        fox = fox_at_place[place]
        square, gap = state.square[fox], state.gap[fox]
        cell = np.uint64(square * gaps + gap)
        if has_short_cuts:
            given = np.uint64(with_die & race.free_mask[seat, moved, np.uint64(place)])
            later = np.uint64(race.cell_after[given + cell])
            put(out, start + at.catches + place, race.has_caught[later])
        else:
            pips = np.uint8(die * (free >> place & 1))
            left = gap_after(race, square, gap, int(pips))
            later = np.uint64(race.landing[square, pips] * gaps + left)
            catches |= (left == 0) << place
        _put_outlook(race, out, start + at.outlook + OUTLOOK * place, cell)
        _put_outlook(race, out, start + at.outlook_after + OUTLOOK * place, later)
        put_values(out, start + at.squares_ahead + faces * place, faces, race.squares_ahead[square])
    if hooks.is_over(state) or not has_short_cuts:
        put_members(out, start + at.catches, at.foxes, catches * (not hooks.is_over(state)))

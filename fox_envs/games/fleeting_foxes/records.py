"""The records of Fleeting Foxes, and the limits that their sizes set."""

from enum import IntEnum
from typing import Annotated

import numpy as np

from fox_envs.engine.records import (
    Array,
    Ending,
    Flag,
    GameState,
    GameTables,
    Int8,
    Int32,
    Record,
    UInt8,
)

MAX_FOXES = 4
MAX_SQUARES = 100
MAX_FACES = 20
MAX_PIPS = 20
# A hunter can put a fox one square past a full lap, and then the hen moves.
MAX_GAP = MAX_SQUARES + 1 + MAX_PIPS
# A *cell* is a fox's square and gap as one number: square × the rules' `gaps` + gap.
MAX_CELLS = MAX_SQUARES * (MAX_GAP + 1)
_PIPS = 32  # above MAX_PIPS, and quick to multiply by
OUTLOOK = 4  # the number of values in an observation that tell how a fox stands
OTHER_RULES = 1 + 2 * MAX_PIPS  # the observed values of all rules but the track


class Phase(IntEnum):
    GIVE_DIE = 0
    FOX_ROLL = 1
    HEN_ROLL = 2


class Loss(IntEnum):
    NEUTRAL_FOX = Ending.FIRST_LOSS
    HEN = Ending.FIRST_LOSS + 1


class RaceState(GameState):
    phase: Int8
    die: UInt8  # waiting to be given, or 0
    moved: UInt8  # one bit a fox
    hen: UInt8
    square: Annotated[Array, (np.uint8, MAX_FOXES)]
    gap: Annotated[Array, (np.uint8, MAX_FOXES)]
    last_die: Annotated[Array, (np.int8, MAX_FOXES)]
    last_hen_die: Int8


class Shape(Record):
    """Of an observation: its sizes, and where each field starts after `to_move`."""

    foxes: Int32
    faces: Int32
    hen: Int32
    die: Int32
    free: Int32
    catches: Int32
    outlook: Int32
    outlook_after: Int32
    squares_ahead: Int32


class RaceTables(GameTables):
    foxes: UInt8
    length: Int32
    hen_start: Int32
    fox_die_size: UInt8
    hen_die_size: UInt8
    all_foxes: UInt8  # one bit a fox
    fox_die: Annotated[Array, (np.uint8, MAX_FACES)]
    hen_die: Annotated[Array, (np.uint8, MAX_FACES)]
    owner: Annotated[Array, (np.int8, MAX_FOXES)]
    fox_at_place: Annotated[Array, (np.uint8, (MAX_FOXES, MAX_FOXES))]  # [seat, place]
    free_places: Annotated[Array, (np.int8, (MAX_FOXES, 1 << MAX_FOXES))]  # [seat, moved]
    square_ahead: Annotated[Array, (np.uint8, (MAX_SQUARES, _PIPS))]  # [square, pips]
    landing: Annotated[Array, (np.uint8, (MAX_SQUARES, _PIPS))]  # the same, after eggs or a hunter
    gain: Annotated[Array, (np.int8, (MAX_SQUARES, _PIPS))]  # what that move takes off the gap
    reach: Annotated[Array, (np.uint8, (MAX_SQUARES, _PIPS))]  # the widest gap that it closes

    is_high: Annotated[Array, (np.uint8, MAX_PIPS + 1)]  # above the die's mean
    # [seat, whether the die is high, fox]
    greedy_rank: Annotated[Array, (np.uint16, (MAX_FOXES, 2, MAX_FOXES))]

    at: Shape
    has_usual_shape: Flag
    observes_rules: Flag
    gaps: UInt8
    cells: Int32
    face_bit: Annotated[Array, (np.int32, MAX_PIPS + 1)]
    outlook_counts: Annotated[Array, (np.int32, MAX_CELLS)]  # as runs of bits
    outlook_wholes: Annotated[Array, (np.float32, OUTLOOK)]  # what each run is a share of
    squares_ahead: Annotated[Array, (np.float32, (MAX_SQUARES, MAX_FACES))]

    # Short cuts, which a batch of many rule sets leaves out: there, each costs a cache miss.
    outlook: Annotated[Array, (np.float32, (MAX_CELLS, OUTLOOK))]
    is_free: Annotated[Array, (np.float32, (MAX_FOXES, 1 << MAX_FOXES, MAX_FOXES))]
    free_mask: Annotated[Array, (np.int32, (MAX_FOXES, 1 << MAX_FOXES, MAX_FOXES))]
    cell_after: Annotated[Array, (np.uint16, (MAX_PIPS + 1) * MAX_CELLS)]  # [pips × cells + cell]
    has_caught: Annotated[Array, (np.float32, MAX_CELLS)]

    rules_at: Int32
    track_twice: Annotated[Array, (np.float32, 2 * MAX_SQUARES)]
    other_rules: Annotated[Array, (np.float32, OTHER_RULES)]

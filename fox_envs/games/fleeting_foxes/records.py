"""The records of Fleeting Foxes, and the limits that their sizes set."""

from enum import IntEnum
from typing import Annotated

import numpy as np

from fox_envs.engine.records import (
    Array,
    Ending,
    Float64,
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
# A *cell* is a fox's square and gap as one number: square × GAPS + gap.
GAPS = MAX_GAP + 1
CELLS = MAX_SQUARES * GAPS
OUTLOOK = 4  # the number of values in an observation that tell how a fox stands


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


class Offsets(Record):
    to_move: Int32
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
    fox_die_size: Int32
    hen_die_size: Int32
    fox_die_mean: Float64
    fox_die: Annotated[Array, (np.uint8, MAX_FACES)]
    hen_die: Annotated[Array, (np.uint8, MAX_FACES)]
    owner: Annotated[Array, (np.int8, MAX_FOXES)]
    fox_at_place: Annotated[Array, (np.uint8, (MAX_FOXES, MAX_FOXES))]  # [seat, place]
    free_places: Annotated[Array, (np.int8, (MAX_FOXES, 1 << MAX_FOXES))]  # [seat, moved]
    # It goes on past the end of the loop, to spare a division.
    bonus: Annotated[Array, (np.int8, MAX_SQUARES + MAX_PIPS)]
    square_ahead: Annotated[Array, (np.uint8, (MAX_SQUARES, MAX_PIPS + 1))]  # [square, pips]
    landing: Annotated[Array, (np.uint8, (MAX_SQUARES, MAX_PIPS + 1))]  # the same, with the bonus

    at: Offsets
    face_count: Int32
    face_bit: Annotated[Array, (np.int32, MAX_PIPS + 1)]
    share_of_lap: Annotated[Array, (np.float32, MAX_SQUARES)]
    outlook: Annotated[Array, (np.float32, (CELLS, OUTLOOK))]
    cell_after: Annotated[Array, (np.uint16, (MAX_PIPS + 1, CELLS))]  # [pips, cell]
    catches: Annotated[Array, (np.uint8, (MAX_PIPS + 1, CELLS))]
    squares_ahead: Annotated[Array, (np.float32, (MAX_SQUARES, MAX_FACES))]

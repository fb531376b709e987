"""The records of Outfoxed!, and the limits that their sizes set."""

from enum import IntEnum
from typing import Annotated

import numpy as np

from fox_envs.engine.records import (
    Array,
    BitSet,
    Ending,
    Flag,
    Float64,
    GameState,
    GameTables,
    Int8,
    Int16,
    Int32,
    Record,
    UInt8,
)

MAX_HATS = 4
MAX_SUSPECTS = 32
MAX_ITEMS = 32
MAX_PAW_SPACES = 26
MAX_SPACES = 1024
MAX_SIDE = 64  # so that every distance fits an int8
MAX_DISTANCE = 2 * MAX_SIDE - 1
MAX_TRACK = 1000
MAX_FACES = 20
MAX_PAWS_ON_A_FACE = 10

DICE = 3
ROLLS = 3
CARDS_A_REVEAL = 2
MAX_PAWS = DICE * MAX_PAWS_ON_A_FACE
USUAL_THROWS = 4  # numbers of paws that a matched search can show

# A space's outlook: where it lies, and how close each paw space is. One row is one cache miss.
ROW, COLUMN, CLOSENESS = range(3)

# The first actions. One accusation a suspect and one move a space follow, then keep and remove.
SEARCH = 0
REVEAL = 1
FIRST_ACCUSATION = 2

# The outcomes of a throw. A matched search is its number of paws.
MISS = 0
EYES = 1


class Phase(IntEnum):
    CHOOSE = 0
    MOVE = 1
    JUDGE = 2
    # Chance moves in all the rest.
    OPENING_CARD = 3
    SEARCH_THROW = 4
    REVEAL_THROW = 5
    MARKER = 6
    ANSWER = 7
    CARD = 8
    THIEF = 9


class Loss(IntEnum):
    WRONG_ACCUSATION = Ending.FIRST_LOSS
    ESCAPE = Ending.FIRST_LOSS + 1
    WRONG_LAST_CARD = Ending.FIRST_LOSS + 2
    NO_CARD_LEFT = Ending.FIRST_LOSS + 3


class OutfoxedState(GameState):
    phase: Int8
    paws: UInt8  # to move by
    marker: Int8  # being answered or, from memory, answered since the last action
    accused: Int8  # NONE when the last card is compared instead
    thief: Int8  # NONE until the end
    fox: Int16
    hat: Annotated[Array, (np.uint16, MAX_HATS)]
    thrown_for: Int8  # SEARCH or REVEAL, in the latest throw; NONE before the first
    throw: Int8  # its outcome
    throw_look: Int16  # seeds the faces that pictures show for it
    apart: Flag  # from memory, each seat is an agent of its own; a new deal leaves it as it is
    face_up: BitSet
    face_down: BitSet
    just_turned: BitSet  # by the reveal in progress, and not yet kept or removed
    possible: BitSet  # suspects whom no answer contradicts, wherever their cards are
    answered: BitSet  # items
    worn: BitSet  # items answered with yes
    unused: BitSet  # paw spaces
    marker_on: Annotated[Array, (np.int8, MAX_PAW_SPACES)]
    # If `apart`, by seat: one more than the item that its last action found, or 0.
    found: Annotated[Array, (np.uint8, MAX_HATS)]


class Offsets(Record):
    to_move: Int32
    phase: Int32
    paws: Int32
    clue_in_reach: Int32
    fox: Int32
    last_chance: Int32
    face_up: Int32
    face_down: Int32
    face_down_share: Int32
    worn: Int32
    not_worn: Int32
    possible: Int32
    possible_share: Int32
    guess_chance: Int32
    sure: Int32
    markers: Int32
    judging: Int32
    judging_next: Int32
    judged_wears: Int32
    unused: Int32
    hat_row: Int32
    hat_column: Int32
    clue_chance: Int32
    closeness: Int32
    space_closeness: Int32
    board: Int32


class OutfoxedTables(GameTables):
    fox_steps: Int32
    track_length: Int32
    accuse_unseen: Flag
    from_memory: Flag
    suspects: Int32
    items: Int32
    spaces: Int32
    paw_spaces: Int32
    start: Int32
    most_paws: UInt8
    first_move: Int32
    keep: Int32
    remove: Int32
    reveal_chance: Float64
    search_chance: Annotated[Array, (np.float64, MAX_PAWS + 1)]  # by outcome
    wearers: Annotated[Array, (np.int64, MAX_ITEMS)]
    outfit: Annotated[Array, (np.int64, MAX_SUSPECTS)]
    paw_space: Annotated[Array, (np.int16, MAX_PAW_SPACES)]
    paw_at: Annotated[Array, (np.int8, MAX_SPACES)]

    at: Offsets
    fewest_paws: UInt8
    throws: UInt8
    has_usual_sizes: Flag
    fixed_values: Int32  # how many of `observed_rules` end an observation
    seat_at_place: Annotated[Array, (np.uint8, (MAX_HATS, MAX_HATS))]  # [seat, place]
    share_of_paws: Annotated[Array, (np.float32, MAX_PAWS + 1)]
    share_of_track: Annotated[Array, (np.float32, MAX_TRACK + 1)]
    share_of_suspects: Annotated[Array, (np.float32, MAX_SUSPECTS + 1)]
    one_in: Annotated[Array, (np.float32, MAX_SUSPECTS + 1)]
    reach_chance: Annotated[Array, (np.float32, MAX_PAWS + 2)]  # of so many paws over the fewest
    # By space and steps: the paw spaces that near.
    within: Annotated[Array, (np.int32, (MAX_SPACES, MAX_PAWS + USUAL_THROWS))]
    outlook: Annotated[Array, (np.float32, (MAX_SPACES, CLOSENESS + MAX_PAW_SPACES))]
    distance: Annotated[Array, (np.int8, (MAX_SPACES, MAX_SPACES))]
    observed_rules: Annotated[Array, (np.float32, MAX_SIDE**2 + MAX_SUSPECTS * MAX_ITEMS + 64)]

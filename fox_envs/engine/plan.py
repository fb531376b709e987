"""How a batch is played, and what it keeps for each game besides the position."""

from enum import IntEnum
from typing import Annotated

import numpy as np

from fox_envs.engine.records import Array, Flag, Float32, Int8, Int16, Int64, Key, Record, UInt8
from fox_envs.settings.rules import MAX_PLAYERS


class Script(IntEnum):
    """Who decides for a seat."""

    PYTHON = 0
    RANDOM = 1
    BASELINE = 2


class Seating(IntEnum):
    """Which seat the caller holds, where that is not a fixed number."""

    EVERY = -1
    DRAWN = -2
    ROTATING = -3  # the game number modulo the players


class AfterEnd(IntEnum):
    WAIT = 0
    DEAL_NEXT_STEP = 1
    DEAL_AT_ONCE = 2


class Stage(IntEnum):
    FINISHED = 0
    TO_DEAL = 1
    OPENING = 2  # dealt, and the caller has not acted yet
    PLAYING = 3


class Plan(Record):
    """How a batch is played."""

    seating: Int8
    has_scripts: Flag
    chooses_ahead: Flag  # they are all the baseline, and it is `Game.baseline_is_branchless`
    asks_rivals: Flag  # some other seat is Python's
    # By [the caller's seat + 1, who is to move], which saves a branch for each decision.
    script: Annotated[Array, (np.uint8, (MAX_PLAYERS + 1, MAX_PLAYERS))]
    after_end: Int8
    strict: Flag
    skip_unplayed: Flag  # deal again when a game ends before the caller's first turn


class Slot(Record):
    """One game's place in a batch. The key is the dealer's secret, so policies never see this."""

    seed: Key
    key: Key
    next_game: Int64
    # The games that ended before the caller's turn since it last played one, and its wins in them.
    skipped_games: Int16
    skipped_wins: Int16
    seat: Int8
    stage: Int8


class StepResult(Record):
    """What a step did in one slot."""

    reward: Float32
    terminated: Flag
    truncated: Flag
    illegal: Flag
    outcome: Int8  # an `Ending`, as the caller's seat sees it
    seat: UInt8  # whose view the observation is
    final_seat: UInt8  # the same for the final observation, after DEAL_AT_ONCE
    # Of the game that `outcome` is about, and of those that were skipped just before it.
    winners: Int8
    skipped_games: Int16
    skipped_wins: Int16

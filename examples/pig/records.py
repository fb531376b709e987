"""What users may set, and the two records that compiled code sees."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from fox_envs.engine.records import Array, Flag, GameState, GameTables, Int32, Record
from fox_envs.settings.rules import MAX_PLAYERS, Rules
from fox_envs.settings.validation import Whole

ROLL, HOLD = 0, 1
FACES = 6


class PigRules(Rules):
    game: Literal["pig"] = "pig"
    goal: Annotated[Whole, Field(ge=2, le=100)] = 30


class Offsets(Record):
    to_move: Int32
    pot: Int32
    scores: Int32


class PigTables(GameTables):
    goal: Int32
    at: Offsets


class PigState(GameState):
    is_rolling: Flag
    rolls: Int32  # so far in the game, which numbers the dealer's next die
    pot: Int32
    score: Annotated[Array, (np.int32, MAX_PLAYERS)]

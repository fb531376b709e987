"""Record layouts. One annotated class gives both mypy's view and NumPy's dtype."""

import functools
from enum import IntEnum
from types import SimpleNamespace
from typing import Annotated, Any, TypeAlias, get_type_hints

import numpy as np

from fox_envs.arrays import Records

# An unsigned index spares compiled code the test for a negative one. Mind that Numba keeps the
# difference of two unsigned numbers unsigned.
UInt8: TypeAlias = Annotated[int, np.uint8]
Int8: TypeAlias = Annotated[int, np.int8]
Int16: TypeAlias = Annotated[int, np.int16]
Int32: TypeAlias = Annotated[int, np.int32]
Int64: TypeAlias = Annotated[int, np.int64]
Float32: TypeAlias = Annotated[float, np.float32]
Float64: TypeAlias = Annotated[float, np.float64]
Flag: TypeAlias = Annotated[bool, np.bool_]
BitSet: TypeAlias = Annotated[int, np.int64]
Key: TypeAlias = Annotated[np.uint64, np.uint64]
# An array field is `Annotated[Array, (dtype, shape)]`.
Array: TypeAlias = Any

NONE = -1


class Record:
    """The base of record layouts. It is never instantiated: NumPy holds the values."""

    @classmethod
    @functools.cache
    def dtype(cls) -> np.dtype[np.void]:
        fields = [
            (name, hint.__metadata__[0] if hasattr(hint, "__metadata__") else hint.dtype())
            for name, hint in get_type_hints(cls, include_extras=True).items()
        ]
        if issubclass(cls, GameTables):
            # Hooks find a game by this dtype, so it must be the game's alone.
            fields.append((f"of_{cls.__name__}", np.bool_))
        return np.dtype(fields, align=True)

    @classmethod
    def zeros(cls, count: int = 1) -> Records:
        return np.zeros(count, cls.dtype())


def first_record(records: Records) -> Any:
    """The first record as compiled code sees it: fields are attributes, and writes go through."""
    return records.view(np.recarray)[0]


def in_python(record: Any) -> Any:
    """A copy of one record's fields, which Python reads and compares faster than NumPy's."""
    return SimpleNamespace(**dict(zip(record.dtype.names, record.item(), strict=True)))


class Ending(IntEnum):
    """How a game ended. A game numbers its own ways to lose from `FIRST_LOSS`."""

    NOT_YET = 0
    TRUNCATION = 1
    WIN = 2
    RIVAL = 3  # never in a state: it is what a WIN looks like from another seat
    FIRST_LOSS = 4


class GameTables(Record):
    """A game's rules as numbers and look-up tables."""

    players: UInt8
    max_turns: Int32
    action_count: Int32


class GameState(Record):
    """A position. It holds nothing that the players have not seen."""

    turns: Int32  # finished so far
    decisions: Int32
    player: UInt8  # whose turn it is
    ending: Int8
    winners: Int8  # one bit a seat

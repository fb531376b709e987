"""How compiled code finds the tables of a row: the same for all rows, or its own of a stack."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numba import types
from numba.extending import intrinsic

from fox_envs.arrays import Ints, Records
from fox_envs.engine.chance import Purpose, below
from fox_envs.engine.compiler import by_type
from fox_envs.engine.records import GameTables, Int32, Record

TablesT = TypeVar("TablesT", bound=GameTables)

#: A field that tables have in a stack: how many places earlier their `shared` ones lie.
SHARED_BACK = "shared_back"


class Pick(Record):
    """One row's rule sets. `held` and `ended_under` are places in the stack."""

    held: Int32
    ended_under: Int32
    # The slice of `candidates` that its next game draws from.
    first: Int32
    count: Int32


class Stacked(NamedTuple):
    tables: Records
    picks: Records
    #: Places in `tables`.
    candidates: Ints


#: What a kernel takes: an array of one game's tables, or a stack.
Source: TypeAlias = Records | Stacked
Opened: TypeAlias = GameTables | Stacked


def _opening(source: Any) -> Callable[..., Any]:
    return (lambda source: source[0]) if isinstance(source, types.Array) else lambda source: source


@by_type(_opening)
def opened(source: Source) -> Opened:
    raise NotImplementedError


def _finding(source: Any, row: Any) -> Callable[..., Any]:
    if isinstance(source, types.Record):
        return lambda source, row: source
    return lambda source, row: source.tables[np.uint32(source.picks[row].held)]


@by_type(_finding)
def tables_of(source: Opened, row: int) -> GameTables:
    raise NotImplementedError


def _define_earlier(_typing: Any, record: Any, _places: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.gep(arguments[0], [builder.neg(arguments[1])])

    return record(record, types.int64), generate


_earlier: Any = intrinsic(_define_earlier)


def _sharing(tables: Any) -> Callable[..., Any]:
    if SHARED_BACK in tables.fields:
        return lambda tables: _earlier(tables, tables.shared_back)
    return lambda tables: tables


@by_type(_sharing)
def shared(tables: TablesT) -> TablesT:
    """The first tables of a list with the same `Game.sharing_key`, which are likelier in cache."""
    return tables


def _drawing(source: Any, row: Any, key: Any) -> Callable[..., Any]:
    def draw(source: Any, row: Any, key: Any) -> None:
        pick = source.picks[row]
        pick.held = source.candidates[pick.first + below(key, Purpose.SEAT, 1, pick.count)]

    return (lambda source, row, key: None) if isinstance(source, types.Record) else draw


@by_type(_drawing)
def draw_rules(source: Opened, row: int, key: np.uint64) -> None:
    """Choose the rule set of the game that is being dealt in this row."""
    raise NotImplementedError


def _noting(source: Any, row: Any) -> Callable[..., Any]:
    def note(source: Any, row: Any) -> None:
        source.picks[row].ended_under = source.picks[row].held

    return (lambda source, row: None) if isinstance(source, types.Record) else note


@by_type(_noting)
def note_rules(source: Opened, row: int) -> None:
    """Keep the rule set of a game whose ending is reported, whatever is dealt after it."""
    raise NotImplementedError

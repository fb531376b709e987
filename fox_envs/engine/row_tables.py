"""How compiled code finds the tables of a row: the same for all rows, or its own of a stack."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types

from fox_envs.arrays import Ints, Records
from fox_envs.engine.chance import Purpose, below
from fox_envs.engine.compiler import by_type
from fox_envs.engine.records import GameTables, Int32, Record


class Pick(Record):
    """One row's rule sets. `held` and `ended_under` are places in the stack."""

    held: Int32
    ended_under: Int32
    # The run of the menu that its next game draws from.
    first: Int32
    count: Int32


class Stacked(NamedTuple):
    tables: Records
    picks: Records
    #: Places in `tables`.
    menu: Ints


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


def _drawing(source: Any, row: Any, key: Any) -> Callable[..., Any]:
    def draw(source: Any, row: Any, key: Any) -> None:
        pick = source.picks[row]
        pick.ended_under = pick.held
        pick.held = source.menu[pick.first + below(key, Purpose.SEAT, 1, pick.count)]

    return (lambda source, row, key: None) if isinstance(source, types.Record) else draw


@by_type(_drawing)
def draw_rules(source: Opened, row: int, key: np.uint64) -> None:
    """Choose the rule set of the game that is being dealt in this row."""
    raise NotImplementedError

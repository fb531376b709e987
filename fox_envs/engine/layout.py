"""The table of named fields behind an observation's space, its offsets and its documentation."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from fox_envs.arrays import Observations, Records
from fox_envs.engine.bits import bit, signed
from fox_envs.engine.compiler import compiled
from fox_envs.engine.hooks import is_over
from fox_envs.engine.lanes import put_members
from fox_envs.engine.records import GameState, GameTables


class Field(NamedTuple):
    """A run of values from `low` to 1. A field of size 0 is absent under these rules."""

    name: str
    size: int
    meaning: str
    low: float = 0.0


class Layout:
    def __init__(self, fields: Iterable[Field]) -> None:
        self.fields = tuple(field for field in fields if field.size)
        ends = list(itertools.accumulate(field.size for field in self.fields))
        self.size = ends[-1]
        self.slices = {
            field.name: slice(end - field.size, end)
            for field, end in zip(self.fields, ends, strict=True)
        }

    def space(self) -> spaces.Space[Any]:
        low = [field.low for field in self.fields for _ in range(field.size)]
        return spaces.Box(np.array(low, np.float32), np.ones(self.size, np.float32))

    def write_offsets(self, offsets: Records) -> None:
        for name in self.slices.keys() & set(offsets.dtype.names or ()):
            offsets[name] = self.slices[name].start


def to_move_field(players: int) -> Field:
    """The field that `put_to_move` writes."""
    return Field("to_move", players, "Whose turn it is, counted from this seat; zeros at the end")


@compiled
def put(observation: Observations, index: int, value: float | np.number[Any]) -> None:
    observation[np.uint64(index)] = value


@compiled
def to_move(tables: GameTables, state: GameState, seat: int) -> int:
    """The values of `to_move_field`, as a set."""
    places = signed(state.player) - seat
    return 0 if is_over(state) else bit(places + tables.players * (places < 0))


@compiled
def put_to_move(
    tables: GameTables, state: GameState, seat: int, observation: Observations, start: int
) -> None:
    put_members(observation, start, tables.players, to_move(tables, state, seat))

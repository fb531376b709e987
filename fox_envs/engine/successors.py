"""The decisions and endings that follow from actions, through the engine's own rules."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine import position_kernels
from fox_envs.engine.game import Game


class Successors(NamedTuple):
    records: Records
    #: The row that each record follows from.
    sources: Ints
    chances: Floats


def played(game: Game[Any], records: Records, moves: Ints) -> Records:
    """Copies of the records after one legal action or possible outcome each, whichever is due."""
    records = records.take(np.arange(len(records)))
    position_kernels.play.of(type(game))(game.tables, records, np.array(moves, np.int64))
    return records


def chances_of(game: Game[Any], records: Records) -> Floats:
    """By [record, outcome]; zeros where chance is not to move."""
    odds = np.zeros((len(records), game.chance_outcome_count))
    position_kernels.chances.of(type(game))(game.tables, records, odds)
    return odds


def after_actions(game: Game[Any], records: Records, actions: Ints) -> Successors:
    """Every way in which chance can go on from one legal action in each record."""
    return after_chance(game, played(game, records, actions))


def after_chance(game: Game[Any], records: Records) -> Successors:
    going = Successors(records, np.arange(len(records)), np.ones(len(records)))
    arrived = []
    while True:
        odds = chances_of(game, going.records)
        rows, outcomes = np.nonzero(odds)
        still = np.flatnonzero(np.bincount(rows, minlength=len(odds)) == 0)
        arrived.append([column.take(still) for column in going])
        if not len(rows):
            return Successors(*(_joined(column) for column in zip(*arrived, strict=True)))
        chances = going.chances[rows] * odds[rows, outcomes]
        records = played(game, going.records.take(rows), outcomes)
        going = Successors(records, going.sources[rows], chances)


def without_history(game: Game[Any], records: Records) -> Records:
    """Copies, in which all that only tells how a position came about is as at the start."""
    positions, start = game.state_type.zeros(len(records)), game.state_type.zeros()
    position_kernels.start.of(type(game))(game.tables, start)
    history = _history(type(game))
    # Field by field, so that the padding stays zero.
    for name in records.dtype.names or ():
        positions[name] = (start if name in history else records)[name]
    return positions


def position_keys(game: Game[Any], records: Records) -> list[bytes]:
    """Each record's bytes, with zeros for its history and its padding."""
    kept = records.view(np.uint8).reshape(-1, records.itemsize) & _position_bytes(type(game))
    keys: list[bytes] = kept.view(f"V{records.itemsize}")[:, 0].tolist()
    return keys


def _history(game_type: type[Game[Any]]) -> tuple[str, ...]:
    return ("turns", "decisions", *game_type.history_fields)


@functools.cache
def _position_bytes(game_type: type[Game[Any]]) -> NDArray[np.uint8]:
    dtype, history = game_type.state_type.dtype(), _history(game_type)
    kept = np.zeros(dtype.itemsize, np.uint8)
    for name, (kind, offset, *_) in (dtype.fields or {}).items():
        kept[offset : offset + kind.itemsize] = 0 if name in history else 0xFF
    return kept


def _joined(parts: tuple[Records, ...]) -> Records:
    # As bytes, because joining records field by field is slow and leaves their padding unset.
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)

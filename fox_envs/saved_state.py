"""A position as JSON values, and the checks that make one safe to hand to compiled code."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fox_envs.arrays import Records
from fox_envs.catalog import load_game
from fox_envs.engine.game import Game
from fox_envs.engine.records import Ending, first_record
from fox_envs.errors import FoxError
from fox_envs.settings.validation import check_version, whole_number

FORMAT_VERSION = 1
_MAX_DECISIONS = 1 << 30


def write_state(game: Game[Any], record: Records) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "rules": game.rules.to_dict(),
        "rules_hash": game.rules.hash,
        "state": {
            name: record[name][0].tolist()
            for name in record.dtype.names or ()
            if name not in game.optional_fields or record[name].any()
        },
    }


def read_state(saved: Mapping[str, Any]) -> tuple[Game[Any], Records]:
    has_version = isinstance(saved, Mapping) and "version" in saved
    if has_version:
        check_version(saved["version"], FORMAT_VERSION)
    if not (has_version and all(isinstance(saved.get(key), Mapping) for key in ("rules", "state"))):
        raise FoxError("not a saved state: expected the keys 'version', 'rules' and 'state'")
    game = load_game(saved["rules"])
    # The order of a deck's keys numbers its cards, and many writers sort keys.
    if "rules_hash" in saved and saved["rules_hash"] != game.rules.hash:
        raise FoxError("the saved state's rules were changed, or their keys were sorted")
    left_out = set(game.optional_fields) - set(saved["state"])
    names = [name for name in game.state_type.dtype().names or () if name not in left_out]
    if set(saved["state"]) != set(names):
        raise FoxError(f"a saved state of {game.rules.game} has the fields {', '.join(names)}")
    return game, _checked_record(game, {name: saved["state"][name] for name in names})


def state_columns(records: Records) -> dict[str, NDArray[Any]]:
    """Every field as whole numbers, for a table with a position in each row."""
    columns: dict[str, NDArray[Any]] = {}
    for name, headings in _headings(records.dtype).items():
        values = records[name].reshape(len(records), len(headings))
        values = values.view(np.uint8) if values.dtype == np.bool_ else values
        columns.update(zip(headings, values.T, strict=True))
    return columns


def records_in(game: Game[Any], columns: Mapping[str, NDArray[Any]]) -> Records:
    """From `state_columns` that never left this process, so without checks."""
    records = game.state_type.zeros(len(columns["state_turns"]))
    for heading, values in state_columns(records).items():
        values[:] = columns[heading]
    return records


def read_row(game: Game[Any], row: Mapping[str, Any]) -> Records:
    """The position in one row of `state_columns`, whose cells may have become text."""

    def cell(heading: str) -> int:
        try:
            return whole_number(row[heading])
        except (LookupError, TypeError):
            raise FoxError(f"a row of {game.rules.game} needs the column {heading}") from None
        except ValueError as error:
            raise FoxError(f"{heading} {error}") from None

    dtype = game.state_type.dtype()
    cells = {name: list(map(cell, headings)) for name, headings in _headings(dtype).items()}
    shaped = {name: np.reshape(each, dtype[name].shape).tolist() for name, each in cells.items()}
    return _checked_record(game, shaped)


@functools.cache
def _headings(dtype: np.dtype[Any]) -> dict[str, list[str]]:
    return {
        name: ["_".join(["state", name, *map(str, at)]) for at in np.ndindex(dtype[name].shape)]
        for name in dtype.names or ()
    }


def _checked_record(game: Game[Any], fields: Mapping[str, Any]) -> Records:
    record = game.state_type.zeros()
    for name, value in fields.items():
        _fill(record, name, value)
    state = first_record(record)
    if not (_header_is_valid(game, state) and game.is_playable(state)):
        raise FoxError("the saved state is not a position of its rules")
    return record


def _fill(record: Records, name: str, value: Any) -> None:
    try:
        record[name][0] = value
        # NumPy would silently round, broadcast or parse what does not fit.
        fits = record[name][0].tolist() == value
    except (TypeError, ValueError, OverflowError):
        fits = False
    if not np.all(fits):
        raise FoxError(f"the saved state's field {name!r} has a value that does not fit it")


def _header_is_valid(game: Game[Any], state: Any) -> bool:
    rules = game.rules
    last_turn = rules.max_turns - (state.ending != Ending.TRUNCATION)
    seats = [1 << seat for seat in range(rules.players)]
    winning_sides = [sum(seats)] if game.cooperative else seats
    return bool(
        0 <= state.player < rules.players
        and 0 <= state.turns <= last_turn
        and 0 <= state.decisions < _MAX_DECISIONS
        and state.ending in (Ending.NOT_YET, Ending.TRUNCATION, Ending.WIN, *game.losses)
        and state.winners in (winning_sides if state.ending == Ending.WIN else [0])
    )

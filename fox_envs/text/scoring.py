"""What a reply to a puzzle is worth."""

import reprlib
from collections.abc import Mapping
from typing import Any

from fox_envs.calls import Moves, Reply
from fox_envs.errors import FoxError
from fox_envs.text.replies import read_reply


def score_reply(puzzle: Mapping[str, Any], reply: str | Reply | None) -> float:
    """The advantage of the move in a reply: its win chance less that of the best move.

    A best move scores 0. An unreadable reply is valued as a lost game, so no move scores less.
    Of the puzzle it reads only the `moves`.
    """
    if not isinstance(text := reply.text if isinstance(reply, Reply) else reply, str | None):
        raise FoxError(
            f"a reply is text, not {reprlib.repr(reply)}; of a chat message, pass its content"
        )
    try:
        moves, values = moves_of(puzzle), [float(move["value"]) for move in puzzle["moves"]]
        best = max(values)
    except (LookupError, TypeError, ValueError):
        raise FoxError("a puzzle has moves, each with a number, a name and a value") from None
    place = read_reply(moves, text).action
    return (min(0.0, *values) if place is None else values[place]) - best


def moves_of(puzzle: Mapping[str, Any]) -> Moves:
    """A move's action is its place in the puzzle."""
    return {int(move["number"]): (at, str(move["name"])) for at, move in enumerate(puzzle["moves"])}

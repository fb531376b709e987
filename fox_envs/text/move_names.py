"""The numbers and words by which a person picks a move."""

import re
import unicodedata
from collections.abc import Sequence

from fox_envs.calls import Moves
from fox_envs.engine.records import first_record
from fox_envs.errors import FoxError, suggest
from fox_envs.state import State


def in_words(state: State, action: int) -> str:
    return state.game.action_in_words(first_record(state.record), action)


def is_plain_square(name: str) -> bool:
    """Moves to open ground are many, and seldom wanted."""
    return name.startswith("move to row ")


def listed_moves(state: State) -> Moves:
    """The legal actions in their order, with their names. The move of 'fox 2' has the number 2."""
    return _numbered([(action, state.action_name(action)) for action in state.legal_actions()])


def numbered_moves(state: State) -> Moves:
    """As a person's menu has them: by number, and plain squares last."""
    moves = sorted(listed_moves(state).values(), key=lambda move: is_plain_square(move[1]))
    return dict(sorted(_numbered(moves).items()))


def _numbered(moves: list[tuple[int, str]]) -> Moves:
    own = {int(found[1]): move for move in moves if (found := re.match(r"move \w+ (\d+)", move[1]))}
    return own if len(own) == len(moves) else dict(enumerate(moves, start=1))


def action_named(state: State, typed: str, other_words: Sequence[str]) -> int:
    moves, words = numbered_moves(state), words_of(typed)
    if re.fullmatch(r"[0-9]{1,9}", typed):
        if int(typed) not in moves:
            raise FoxError(f"no legal move has the number {typed}")
        return moves[int(typed)][0]
    if len(words) == 2 and all(map(str.isdecimal, words)):
        words = ["row", words[0], "column", words[1]]
    names = dict(moves.values())
    fitting = (
        [action for action, name in names.items() if name == typed]
        or [action for action, name in names.items() if words_of(name) == words]
        or [action for action, name in names.items() if words and contains(words_of(name), words)]
    )
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        examples = " or ".join(repr(names[action]) for action in fitting[:2])
        raise FoxError(f"{typed!r} fits {len(fitting)} moves, such as {examples}")
    hint = suggest(typed, [*names.values(), *other_words])
    raise FoxError(f"{typed!r} is not a legal move; {hint if hint[-1] == '?' else 'try moves'}")


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFC", text).casefold())


def contains(words: list[str], part: list[str]) -> bool:
    return any(words[start : start + len(part)] == part for start in range(len(words)))

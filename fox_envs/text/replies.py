"""Finding the move in a reply, which may be a name, a number or a page of reasoning."""

import contextlib
import re
from collections.abc import Iterator

from fox_envs.errors import FoxError
from fox_envs.state import State
from fox_envs.text.move_names import action_named, contains, numbered_moves, words_of

# The answer comes last, and no pattern should have to read a book.
_LONGEST = 20_000
_THINKING = re.compile(r"<think(ing)?>.*?(</think(ing)?>|$)|^.*</think(ing)?>", re.S | re.I)
_DECLARED = re.compile(
    r"\\boxed\{(?:\\text\{)?([^{}]*)"
    r"|<(?:answer|move|action)>([^<]*)"
    r"|\b(?:answer|move|action|choice)(?:[*_\"']{0,2} ?[:=]| is\b:?)[\s*_]*([^\n]+)",
    re.I,
)
_STRESSED = re.compile(r"\[([^\[\]\n]+)\]|\*\*([^*\n]+)\*\*|`([^`\n]+)`")
_NUMBERED = re.compile(r"(?:(?:move|option|number) )?#?([0-9]{1,9})[.):]?", re.I)
# A sentence may say "fox 2" for "move fox 2 (player 0)", but "Ash" in it accuses nobody.
_TRIMMINGS = re.compile(r"^move (to )?| \(.*\)$")


def move_in(state: State, reply: object) -> int | None:
    """The one legal move that a reply means, or None. It never guesses between two."""
    text = "" if reply is None else _THINKING.sub("", str(reply)[-_LONGEST:]).strip()
    for part in _parts(text):
        if (action := _named(state, part)) is not None:
            return action
    return None


def _parts(text: str) -> Iterator[str]:
    """Where the move may stand, the likeliest first."""
    if declared := _DECLARED.findall(text):
        # If that is illegal, another move that the reasoning weighed was not meant.
        yield "".join(declared[-1])
        return
    yield text
    yield from ("".join(found) for found in _STRESSED.findall(text)[-1:])
    lines = [line for line in text.splitlines() if words_of(line)]
    # A reply that recites the legal moves has chosen none of them.
    if sum(bool(re.match(r"\s*([0-9]+[.)]|-) ", line)) for line in lines[-2:]) < 2:
        yield from lines[-1:]


def _named(state: State, part: str) -> int | None:
    part = part.strip(" \t\r\n*_`'\"[](){}<>.!")
    numbered = _NUMBERED.fullmatch(part)
    with contextlib.suppress(FoxError):
        return action_named(state, numbered[1] if numbered else part, [])
    words, moves = words_of(part), numbered_moves(state).values()
    names = {action: words_of(_TRIMMINGS.sub("", name)) for action, name in moves}
    found = {action: name for action, name in names.items() if contains(words, name)}
    # "accuse Mary Ann" holds "accuse Mary".
    longest = [
        action
        for action, name in found.items()
        if not any(len(other) > len(name) and contains(other, name) for other in found.values())
    ]
    return longest[0] if len(longest) == 1 else None

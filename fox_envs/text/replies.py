"""Finding the move in a reply, which may be a name, a number or a page of reasoning."""

import contextlib
import re
from collections.abc import Iterable, Iterator

from fox_envs.errors import FoxError
from fox_envs.state import State
from fox_envs.text.move_names import action_named, contains, numbered_moves, words_of

# The answer comes last, and no pattern should have to read a book.
_LONGEST = 20_000
_MOST_TRIED = 10
_THINKING = re.compile(r"<think(ing)?>.*?(</think(ing)?>|$)|^.*</think(ing)?>", re.S | re.I)
_DECLARED = re.compile(
    r"\\boxed\{(?:\\text\{)?([^{}]*)"
    r"|<(?:answer|move|action)>([^<]*)"
    r"|\b(?:answer|move|action|choice)(?:[*_\"']{0,2} ?[:=]| is:)[\s*_]*([^\n]+)",
    re.I,
)
_SAID = re.compile(
    r"\b(?:(?:answer|move|action|choice) is|I(?: will|'ll)? (?:choose|pick|play|select|take))"
    r"(?: to)? (.+?)(?=[.;:!?\n]|,(?! column)| because\b| since\b|$)",
    re.I,
)
_STRESSED = re.compile(r"\[([^\[\]\n]+)\]|\*\*([^*\n]+)\*\*|`([^`\n]+)`")
_NUMBERED = re.compile(r"(?:(?:move|option|number) )?#?([0-9]{1,9})[.):]?", re.I)
# A sentence may say "fox 2" for "move fox 2 (player 0)", but "Ash" in it accuses nobody.
_TRIMMINGS = re.compile(r"^move (to )?| \(.*\)$")


def move_in(state: State, reply: object) -> int | None:
    """The one legal move that a reply means, or None. It never guesses between two."""
    text = "" if reply is None else _THINKING.sub("", str(reply)[-_LONGEST:]).strip()
    if declared := _DECLARED.findall(text):
        # If that is illegal, another move that the reasoning weighed was not meant.
        part = "".join(declared[-1])
        return next(_moves(state, [part], part), None)
    return next(_moves(state, _likely_parts(text), text), None)


def _likely_parts(text: str) -> Iterator[str]:
    """Those that may be nothing but the move, the likeliest first."""
    yield text
    yield from reversed(_SAID.findall(text)[-_MOST_TRIED:])
    yield from ("".join(found) for found in _STRESSED.findall(text)[-1:])
    lines = [line for line in text.splitlines() if words_of(line)]
    # A reply that recites the legal moves has chosen none of them.
    if sum(bool(re.match(r"\s*([0-9]+[.)]|-) ", line)) for line in lines) < 2:
        yield from lines[-1:] + lines[:1]


def _moves(state: State, parts: Iterable[str], whole: str) -> Iterator[int]:
    for part in parts:
        bare = part.strip(" \t\r\n*_`'\"[](){}<>.!")
        numbered = _NUMBERED.fullmatch(bare)
        with contextlib.suppress(FoxError):
            yield action_named(state, numbered[1] if numbered else bare, [])
    if len(mentioned := _mentioned(state, whole)) == 1:
        yield mentioned[0]


def _mentioned(state: State, text: str) -> list[int]:
    words, moves = words_of(text), numbered_moves(state).values()
    names = {action: words_of(_TRIMMINGS.sub("", name)) for action, name in moves}
    found = {action: name for action, name in names.items() if contains(words, name)}
    # "accuse Mary Ann" holds "accuse Mary".
    return [
        action
        for action, name in found.items()
        if not any(len(other) > len(name) and contains(other, name) for other in found.values())
    ]

"""Finding the move in a reply, which may be a name, a number or a page of reasoning."""

import contextlib
import re
from collections.abc import Iterator

from fox_envs.errors import FoxError
from fox_envs.state import State
from fox_envs.text.move_names import action_named, contains, in_words, numbered_moves, words_of

# The answer comes last, and no pattern should have to read a book.
_LONGEST = 20_000
_MOST_TRIED = 10
_WRAPPING = " \t\r\n*_`'\"[](){}<>.!"
_THINKING = re.compile(r"<think(ing)?>.*?(</think(ing)?>|$)|^.*</think(ing)?>", re.S | re.I)
_DECLARED = re.compile(
    r"\\boxed\{(?:\\text\{)?([^{}]*)"
    r"|<(?:answer|move|action)>([^<]*)"
    r"|\b(?:answer|move|action|choice)(?:[*_\"']{0,2} ?[:=]| is:)[\s*_]*([^\n]+)",
    re.I,
)
_SAID = re.compile(
    r"\b(?:(?:answer|move|action|choice) is|I(?: will|'ll)? (?:choose|pick|play|select|take))"
    r"(?: to)? ([^\n]+)",
    re.I,
)
_CLAUSE_END = re.compile(r"[.;:!?(]|,(?! column)|\s[-–—]\s|\b(?:because|since|as|not)\b", re.I)
_DENIAL = re.compile(r"\b(?:not|never|avoid|cannot)\b|n['’]t\b", re.I)  # noqa: RUF001
_STRESSED = re.compile(r"\[([^\[\]\n]+)\]|\*\*([^*\n]+)\*\*|`([^`\n]+)`")
_NUMBERED = re.compile(r"(?:(?:move|option|number) )?#?([0-9]{1,9})[.):]?", re.I)
# A sentence may say "fox 2" for "move fox 2 (player 0)", but "Ash" in it accuses nobody.
_TRIMMINGS = re.compile(r"^move (to )?| \(.*\)$")


def move_in(state: State, reply: object) -> int | None:
    """The one legal move that a reply means, or None. It never guesses between two."""
    text = "" if reply is None else _THINKING.sub("", str(reply)[-_LONGEST:]).strip()
    return next((move for move in _readings(state, text) if move is not None), None)


def _readings(state: State, text: str) -> Iterator[int | None]:
    """The likeliest first."""
    declared = ["".join(found) for found in _DECLARED.findall(text)[-_MOST_TRIED:]]
    for part in reversed(declared):
        clause = _first_clause(part)
        yield from (_named(state, part), _named(state, clause), _mentioned(state, clause))
        if re.search("[0-9]", clause):
            return  # It is illegal, and another move that the reasoning weighed was not meant.
    yield _named(state, text)
    for part in reversed(_SAID.findall(text)[-_MOST_TRIED:]):
        yield from (_named(state, part), _named(state, _first_clause(part)))
    yield from (_named(state, "".join(found)) for found in _STRESSED.findall(text)[-1:])
    lines = [line for line in text.splitlines() if words_of(line)]
    # A reply that recites the legal moves has chosen none of them.
    if sum(bool(re.match(r"\s*([0-9]+[.)]|-) ", line)) for line in lines) < 2:
        yield from (_named(state, line) for line in lines[-1:] + lines[:1])
    if not declared and not _DENIAL.search(text):
        yield _mentioned(state, text)


def _first_clause(part: str) -> str:
    return _CLAUSE_END.split(part.lstrip(_WRAPPING), maxsplit=1)[0]


def _named(state: State, part: str) -> int | None:
    """If the part is nothing but a move's number or name, or the bracketed word on its label."""
    bare = part.strip(_WRAPPING)
    numbered = _NUMBERED.fullmatch(bare)
    with contextlib.suppress(FoxError):
        return action_named(state, numbered[1] if numbered else bare, [])
    labelled = [at for at in state.legal_actions() if f"({bare.lower()})" in in_words(state, at)]
    return labelled[0] if len(labelled) == 1 else None


def _mentioned(state: State, text: str) -> int | None:
    """If the text names just one legal move."""
    words, moves = words_of(text), numbered_moves(state).values()
    names = {action: words_of(_TRIMMINGS.sub("", name)) for action, name in moves}
    found = {action: name for action, name in names.items() if contains(words, name)}
    # "accuse Mary Ann" holds "accuse Mary".
    longest = [
        action
        for action, name in found.items()
        if not any(len(other) > len(name) and contains(other, name) for other in found.values())
    ]
    return longest[0] if len(longest) == 1 else None

"""Reading the move in a reply. One that leaves any doubt is unreadable, and is asked for again."""

import re
import unicodedata
from typing import NamedTuple

from fox_envs.calls import Moves

_TAG = r"(?:seed:)?(?:think|thinking|thought|reasoning|analysis|scratchpad)"
# Some servers leave out the opening mark, and a reply that was cut short lacks the closing one.
_REASONING_ENDS = re.compile(
    rf"[<\[◁]/{_TAG}[>\]▷]|<\|end_of_thought\|>|<channel\|>"
    r"|<\|channel\|>final<\|message\|>|assistantfinal",
    re.I,
)
_REASONING_STARTS = re.compile(
    rf"[<\[◁]{_TAG}[>\]▷]|<\|begin_of_thought\|>|<\|channel\|?>|\Aanalysis(?-i:[A-Z])", re.I
)
_MARKUP = re.compile(r"<\|\w+\|>|</s>|</answer>|```\w*|\\text\w*|[*_`$\"#\\()\[\]{}]")
_ANSWER = re.compile(r"(?:^|[.!?] )(?:(?:the|my) )?(?:final )?answer(?: is:?| ?:) ?(.*)")
_SECOND_THOUGHTS = re.compile(r"no,|(?:but )?(?:wait|actually|correction|on second thought)")
_CHOOSING = re.compile(r"^i(?: will|'ll)? (?:choose|pick|play|take) ")
_NUMBERED = re.compile(r"(?:(?:move|option|number) )?([0-9]{1,9})(?:(?:[.:]| -)? (.+))?")


class Reading(NamedTuple):
    #: None if the reply is unreadable.
    action: int | None
    #: Whether it held nothing, or nothing but reasoning.
    is_empty: bool


def read_reply(moves: Moves, reply: str | None) -> Reading:
    """The move on its last line, as the prompt asks. A reply may also be a move and no more."""
    whole = (reply or "").strip()
    if exact := [action for action, name in moves.values() if name == whole]:
        return Reading(exact[0], False)
    text = _REASONING_STARTS.split(_REASONING_ENDS.split(whole)[-1], maxsplit=1)[0]
    lines = [line for line in map(_plain, text.splitlines()) if line]
    if not lines:
        return Reading(None, not text.strip())
    first, *later = answers = [_ANSWER.search(line) for line in lines]
    last = answers[-1][1] if answers[-1] else _CHOOSING.sub("", lines[-1])
    if answers[-1] or not later:
        return Reading(_named(moves, last), False)
    # It may open with its answer and then explain, unless it goes on to change its mind.
    if not first or any(later) or any(map(_SECOND_THOUGHTS.match, lines)):
        return Reading(None, False)
    action = _named(moves, first[1])
    return Reading(action if _named(moves, last) in (None, action) else None, False)


def reasoning_in(reply: str | None) -> str | None:
    """What a reply marks as its reasoning, without the marks."""
    *closed, rest = _REASONING_ENDS.split(reply or "")
    parts = [*closed, *_REASONING_STARTS.split(rest, maxsplit=1)[1:]]
    return "\n".join(_REASONING_STARTS.sub("", part).strip() for part in parts) or None


def _plain(line: str) -> str:
    """Without case, Markdown, LaTeX or a chat template's tokens."""
    line = unicodedata.normalize("NFC", line).casefold()
    line = re.sub(r"<answer>|\\boxed", " answer: ", line)
    line = " ".join(_MARKUP.sub(" ", line).split()).replace(", ", ",")
    return line.rstrip(" .,!")


def _named(moves: Moves, said: str) -> int | None:
    """If it is a move's number, its name, or both in agreement."""
    said = said.removeprefix("answer: ")  # as in "Answer: \boxed{2}"
    fitting = {action for action, name in moves.values() if said in _spellings(name)}
    if (numbered := _NUMBERED.fullmatch(said)) and int(numbered[1]) in moves:
        action, name = moves[int(numbered[1])]
        if numbered[2] is None or numbered[2] in _spellings(name):
            fitting.add(action)
    return fitting.pop() if len(fitting) == 1 else None


def _spellings(name: str) -> set[str]:
    """Such as "fox 2" for "move fox 2 (player 0)", and "1,3" for "move to row 1, column 3"."""
    names = {name, re.sub(r"^(move .*) \(.*\)$", r"\1", name)}
    names |= {re.sub(r"^move (to )?", "", each) for each in names}
    names |= {re.sub(r"row (\d+), column (\d+)$", r"\1,\2", each) for each in names}
    return set(map(_plain, names))

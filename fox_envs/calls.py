"""What a player in words is asked, and what it answers."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from fox_envs.arrays import Ints
from fox_envs.errors import FoxError
from fox_envs.settings.validation import checked_flag, checked_number
from fox_envs.state import State

#: By the number that a prompt gives it: a legal action, and its name.
Moves: TypeAlias = dict[int, tuple[int, str]]


@dataclass(frozen=True)
class Reply:
    """A model's reply, with what its server said about it. Only the `text` is read for a move."""

    text: str | None
    #: If the server gives it apart from the text.
    reasoning: str | None = None
    #: Whether a limit on its tokens ended it.
    cut_off: bool = False
    input_tokens: int = 0
    output_tokens: int = 0

    def __post_init__(self) -> None:
        for name in ("text", "reasoning"):
            if not isinstance(given := getattr(self, name), str | None):
                raise FoxError(f"a reply's {name} should be text, not a {type(given).__name__}")
        vars(self)["cut_off"] = checked_flag("cut_off", self.cut_off)
        for name in ("input_tokens", "output_tokens"):
            vars(self)[name] = checked_number(name, getattr(self, name) or 0, 0, 10**12)


class Question(NamedTuple):
    #: The number of its game, or of its puzzle.
    game: int
    prompt: str
    moves: Moves
    #: None for a puzzle.
    state: State | None = None


class Call(NamedTuple):
    asker: str
    question: Question
    #: How many replies to this question came before it.
    attempt: int
    reply: Reply
    #: None if the reply is unreadable.
    action: int | None
    #: Whether it held nothing, or nothing but reasoning.
    is_empty: bool
    #: Whether the question is not asked again.
    is_last: bool


class Calls:
    """Counts a player's calls. A subclass also keeps them, and is called from several threads."""

    def __init__(self) -> None:
        #: All; those that were unreadable, empty and cut off; and the tokens in and out.
        self.counts: Ints = np.zeros(6, np.int64)

    def count(self, call: Call) -> None:
        tokens = call.reply.input_tokens, call.reply.output_tokens
        self.counts += (1, call.action is None, call.is_empty, call.reply.cut_off, *tokens)

    def recall(self, question: Question, attempt: int) -> Reply | None:
        """The reply that was paid for earlier, if any."""
        return None

    def keep(self, call: Call) -> None:
        """It is told of each call at once, also of one that it recalled."""

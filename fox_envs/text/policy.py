"""Any function from a prompt to a reply, as a policy."""

import functools
import inspect
import itertools
import threading
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import numpy as np

from fox_envs.arrays import Ints
from fox_envs.calls import Call, Calls, Question, Reply
from fox_envs.catalog import TEXT_VERSION
from fox_envs.errors import FoxError
from fox_envs.identity import Identity
from fox_envs.playing.player import NO_ACTION
from fox_envs.playing.stories import recap
from fox_envs.policy import Decisions, Policy
from fox_envs.settings.validation import checked_number
from fox_envs.text.at_once import at_once
from fox_envs.text.event_loops import EventLoops
from fox_envs.text.move_names import listed_moves
from fox_envs.text.prompt import asking_again, prompt
from fox_envs.text.replies import read_reply


class TextPolicy(Policy):
    """Asks `reply`, which may be `async`, for each move, with up to `concurrency` calls at once.

    It returns text, or a `Reply` with the tokens that it took. An unreadable one is asked for again
    `retries` times, and then the game is forfeited. A prompt holds the last `events` of the story,
    or all. An evaluation's folder knows the policy by its `name`.
    """

    reads_story = True
    may_forfeit = True

    def __init__(
        self,
        reply: Callable[[str], Any],
        *,
        name: str | None = None,
        retries: int = 1,
        concurrency: int = 1,
        events: int | None = None,
    ) -> None:
        if not callable(reply):
            raise FoxError(f"expected a function from a prompt to a reply, not {reply!r}")
        if name is not None and not (isinstance(name, str) and name.strip()):
            raise FoxError(f"name should be some text, not {name!r}")
        self.name = name or getattr(reply, "__name__", type(reply).__name__)
        #: Whether its name was chosen for it, and is not just that of a function.
        self.is_named = name is not None
        self._reply, self.retries = reply, checked_number("retries", retries, lowest=0)
        self.concurrency = checked_number("concurrency", concurrency, lowest=1)
        self.events = None if events is None else checked_number("events", events, lowest=0)
        # A story tells again what the table no longer shows.
        self.reads_state = self.events != 0
        self._loops = EventLoops()

    def described(self) -> dict[str, Any]:
        """How it is asked, as JSON values for an evaluation's folder."""
        return {"retries": self.retries, "events": self.events}

    def identify(self) -> Identity:
        label = own if isinstance(own := getattr(self, "identity", None), str) else self.name
        essence = ascii((label, TEXT_VERSION, self.retries, self.events)).encode()
        return Identity(essence, self.is_named or super().identify().is_sure)

    def act(self, decisions: Decisions) -> Ints:
        questions = [self._question(decisions, row) for row in range(len(decisions))]
        return self.answer(questions, decisions.calls)

    def answer(self, questions: Sequence[Question], calls: Calls) -> Ints:
        """`NO_ACTION` where no reply was readable."""
        ask = functools.partial(self._ask, calls, self._loops.awaiter())
        asked = at_once(ask, questions, self.concurrency)
        for call in itertools.chain(*asked):
            calls.count(call)
        actions = (made[-1].action for made in asked)
        return np.array([NO_ACTION if action is None else action for action in actions], np.int64)

    def _question(self, decisions: Decisions, row: int) -> Question:
        state = decisions.state(row)
        story = decisions.stories[row] if decisions.stories else recap(state)
        others = decisions.others[row] if decisions.others else None
        text = prompt(state, state.player, others, story, self.events)
        return Question(int(decisions.games[row]), text, listed_moves(state), state)

    def _ask(
        self,
        calls: Calls,
        wait: Callable[[Awaitable[Any]], Any],
        question: Question,
        stopped: threading.Event,
    ) -> list[Call]:
        made, asked = list[Call](), question
        while not (stopped.is_set() or (made and made[-1].is_last)):
            reply = calls.recall(asked, len(made)) or self._reply_to(asked.prompt, wait)
            action, is_empty = read_reply(asked.moves, reply.text)
            is_last = action is not None or len(made) == self.retries
            made.append(Call(self.name, asked, len(made), reply, action, is_empty, is_last))
            calls.keep(made[-1])
            asked = question._replace(prompt=asking_again(question.prompt))
        return made

    def _reply_to(self, text: str, wait: Callable[[Awaitable[Any]], Any]) -> Reply:
        reply = self._reply(text)
        if inspect.isawaitable(reply):
            reply = wait(reply)
        if isinstance(reply, Reply):
            return reply
        if not isinstance(reply, str | int | np.integer | None):
            raise FoxError(f"{self.name} should reply with text, not a {type(reply).__name__}")
        return Reply(None if reply is None else str(reply))

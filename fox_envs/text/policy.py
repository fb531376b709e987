"""Any function from a prompt to a reply, as a policy."""

import asyncio
import contextvars
import functools
import inspect
import itertools
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from fox_envs.arrays import Ints
from fox_envs.catalog import TEXT_VERSION
from fox_envs.errors import FoxError
from fox_envs.identity import Identity
from fox_envs.playing.player import NO_ACTION
from fox_envs.playing.stories import recap
from fox_envs.policy import Decisions, Policy
from fox_envs.settings.validation import checked_number
from fox_envs.text.prompt import prompt
from fox_envs.text.replies import Reading, read_reply

_starting = threading.Lock()


class TextPolicy(Policy):
    """Asks `reply`, which may be `async`, for each move, with up to `concurrency` calls at once.

    An unreadable reply is asked for again `retries` times, and then the game is forfeited. A prompt
    holds the last `events` of the story, or all. An evaluation's folder knows it by its `name`.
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
        self._concurrency = checked_number("concurrency", concurrency, lowest=1)
        self.events = None if events is None else checked_number("events", events, lowest=0)
        # A story tells again what the table no longer shows.
        self.reads_state = self.events != 0

    def identify(self) -> Identity:
        label = own if isinstance(own := getattr(self, "identity", None), str) else self.name
        essence = ascii((label, TEXT_VERSION, self.retries, self.events)).encode()
        return Identity(essence, self.is_named or super().identify().is_sure)

    def act(self, decisions: Decisions) -> Ints:
        ask, rows = functools.partial(self._ask, decisions), range(len(decisions))
        if self._concurrency == 1:
            asked = [ask(row) for row in rows]
        else:
            caller = contextvars.copy_context()
            with ThreadPoolExecutor(self._concurrency) as calls:
                # After an error or Ctrl-C, `map` drops the calls that have not started.
                asked = list(calls.map(lambda row: caller.copy().run(ask, row), rows))
        for action, is_empty in itertools.chain(*asked):
            decisions.replies += (1, action is None, is_empty)
        actions = (readings[-1].action for readings in asked)
        return np.array([NO_ACTION if action is None else action for action in actions], np.int64)

    def _ask(self, decisions: Decisions, row: int) -> list[Reading]:
        state, readings = decisions.state(row), list[Reading]()
        story = decisions.stories[row] if decisions.stories else recap(state)
        others = decisions.others[row] if decisions.others else None
        for attempt in range(1 + self.retries):
            reply = self._reply_to(
                prompt(state, state.player, others, story, self.events, again=attempt > 0)
            )
            readings.append(read_reply(state, reply))
            if readings[-1].action is not None:
                break
        return readings

    def _reply_to(self, text: str) -> str | None:
        reply = self._reply(text)
        if inspect.iscoroutine(reply):
            with _starting:
                loop = _event_loop(os.getpid())
            reply = asyncio.run_coroutine_threadsafe(reply, loop).result()
        if not isinstance(reply, str | int | np.integer | None):
            raise FoxError(f"{self.name} should reply with text, not a {type(reply).__name__}")
        return None if reply is None else str(reply)


@functools.cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for all calls, since a client's connections belong to their first. A fork has its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop

"""Any function from a prompt to a reply, as a policy."""

import asyncio
import functools
import inspect
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from fox_envs.arrays import Ints
from fox_envs.engine.player import NO_ACTION
from fox_envs.errors import FoxError
from fox_envs.policy import Decisions, Policy
from fox_envs.settings.validation import checked_number
from fox_envs.text.prompt import prompt
from fox_envs.text.replies import move_in

_starting = threading.Lock()


class TextPolicy(Policy):
    """Asks `reply`, which may be `async`, for each move, with up to `concurrency` calls at once.

    An unreadable reply is asked for again `retries` times, and then the game is forfeited. A prompt
    holds the last `events` of the story, or all.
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
        self.name = name or getattr(reply, "__name__", type(reply).__name__)
        self._reply, self._retries = reply, checked_number("retries", retries, lowest=0)
        self._concurrency = checked_number("concurrency", concurrency, lowest=1)
        self._events = None if events is None else checked_number("events", events, lowest=0)

    def act(self, decisions: Decisions) -> Ints:
        ask, rows = functools.partial(self._ask, decisions), range(len(decisions))
        if self._concurrency == 1:
            return np.array([ask(row) for row in rows], np.int64)
        with ThreadPoolExecutor(self._concurrency) as calls:
            # After an error or Ctrl-C, `map` drops the calls that have not started.
            return np.array(list(calls.map(ask, rows)), np.int64)

    def _ask(self, decisions: Decisions, row: int) -> int:
        state, story = decisions.state(row), decisions.stories[row] if decisions.stories else []
        for attempt in range(1 + self._retries):
            reply = self._reply(prompt(state, state.player, story, self._events, attempt > 0))
            if inspect.iscoroutine(reply):
                with _starting:
                    loop = _event_loop(os.getpid())
                reply = asyncio.run_coroutine_threadsafe(reply, loop).result()
            if not isinstance(reply, str | int | np.integer | None):
                raise FoxError(f"{self.name} should reply with text, not a {type(reply).__name__}")
            if (action := move_in(state, reply)) is not None:
                return action
        return NO_ACTION


@functools.cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for all calls, since a client's connections belong to their first. A fork has its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop

"""Awaiting an async reply from code that is not async."""

import asyncio
import concurrent.futures
import functools
import os
import threading
import warnings
from collections.abc import Awaitable, Callable
from typing import Any

_ADVICE = (
    "An async client that has been used in a notebook is bound to the notebook's event loop, which "
    "this call blocks. Leave the loop free: await asyncio.to_thread(evaluate, rules, agent)"
)
# A loop that takes longer to run nothing is waiting for us.
_SECONDS_TO_ANSWER = 2.0
SECONDS_UNTIL_ADVICE = 15.0

_starting = threading.Lock()


class EventLoops:
    """A client's connections belong to one loop: that of its maker while that runs, or ours."""

    def __init__(self) -> None:
        self._makers, self._process = _running_loop(), os.getpid()
        self._has_advised = False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()

    def awaiter(self) -> Callable[[Awaitable[Any]], Any]:
        """For any thread, as long as this one waits for it."""
        blocks_a_loop = _running_loop() is not None
        choose = functools.cache(functools.partial(self._choose, blocks_a_loop))

        def wait(reply: Awaitable[Any]) -> Any:
            with _starting:
                loop = choose()
            future = asyncio.run_coroutine_threadsafe(_awaited(reply), loop)
            may_be_bound = loop is not self._makers and (blocks_a_loop or self._makers is not None)
            return self._with_advice(future) if may_be_bound else future.result()

        return wait

    def _choose(self, blocks_a_loop: bool) -> asyncio.AbstractEventLoop:
        loop = self._makers if self._process == os.getpid() else None
        if loop is not None and loop.is_running() and not blocks_a_loop:
            loop.call_soon_threadsafe((answered := threading.Event()).set)
            if answered.wait(_SECONDS_TO_ANSWER):
                return loop
            self._makers = None
        return _own_loop(os.getpid())

    def _with_advice(self, future: concurrent.futures.Future[Any]) -> Any:
        """A client on the wrong loop raises, or else waits for ever."""
        if concurrent.futures.wait([future], SECONDS_UNTIL_ADVICE).not_done:
            with _starting:
                has_advised, self._has_advised = self._has_advised, True
            if not has_advised:
                warnings.warn(f"No reply yet. {_ADVICE}", stacklevel=1)
        if (error := future.exception()) is not None and _blames_a_loop(error):
            error.add_note(_ADVICE)
        return future.result()


def _blames_a_loop(error: BaseException | None) -> bool:
    """Clients wrap asyncio's error in one of their own."""
    if error is None:
        return False
    is_it = isinstance(error, RuntimeError) and "loop" in str(error)
    return is_it or _blames_a_loop(error.__cause__ or error.__context__)


async def _awaited(reply: Awaitable[Any]) -> Any:
    return await reply


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


@functools.cache
def _own_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for all calls. A fork has its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop

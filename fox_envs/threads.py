"""Running compiled code, which releases the GIL, on several cores."""

import contextvars
import functools
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from fox_envs.settings.validation import checked_number

Part = TypeVar("Part")
Result = TypeVar("Result")

MAX_THREADS = 256
_MOST_PIECES_A_THREAD = 16


def cores() -> int:
    """Those that this process may run on, or fewer if a container's quota leaves some idle."""
    import loky  # here, so that work on one thread starts without it

    return int(loky.cpu_count())


def checked_threads(threads: int | None) -> int:
    """A user's number of threads. None is one for each core."""
    if threads is None:
        return min(cores(), MAX_THREADS)
    return checked_number("threads", threads, 1, MAX_THREADS)


def split(size: int, threads: int, least: int = 1) -> list[slice]:
    """One even run for each thread, or fewer if they would be shorter than `least`."""
    parts = max(min(threads, size // least), 1)
    return [slice(size * part // parts, size * (part + 1) // parts) for part in range(parts)]


def side_by_side(work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """Work on each part in a thread of its own, the first in the caller's."""
    if len(parts) == 1:
        return [work(parts[0])]
    others = [_start(work, part) for part in parts[1:]]
    try:
        first = work(parts[0])
    finally:
        # Whatever goes wrong, nothing may still be writing when the caller goes on.
        wait(others)
    return [first, *(other.result() for other in others)]


def in_pieces(
    work: Callable[[slice], Result], size: int, threads: int, least: int
) -> list[tuple[slice, Result]]:
    """Work on runs of at least `least` rows, and list them in order with their results.

    Each thread takes the next run when it is free, so that none waits for a late or a slow one.
    """
    threads = max(min(threads, size // least), 1)
    pieces = split(size, threads * min(max(size // (threads * least), 1), _MOST_PIECES_A_THREAD))
    left, results = deque(pieces), dict[int, Result]()

    def take(_thread: int) -> None:
        while True:
            try:
                piece = left.popleft()
            except IndexError:
                return
            results[piece.start] = work(piece)

    side_by_side(take, range(threads))
    return [(piece, results[piece.start]) for piece in pieces]


def _start(work: Callable[[Part], Result], part: Part) -> Future[Result]:
    try:
        return _pool().submit(contextvars.copy_context().run, work, part)
    except RuntimeError:
        # Pools refuse work once the main thread has ended, though other threads may go on.
        done: Future[Result] = Future()
        done.set_result(work(part))
        return done


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "fox-envs")  # its threads start on demand


if hasattr(os, "register_at_fork"):
    # A forked child inherits the pool but not its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)

"""Making paid calls side by side, so that a stop wastes none that is under way."""

import contextvars
import threading
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

SECONDS_UNTIL_NOTICE = 1.0


def at_once(
    work: Callable[[Job, threading.Event], Result], jobs: Sequence[Job], threads: int
) -> list[Result]:
    """The results in order. After an error or Ctrl-C the event is set, and no job starts.

    It waits for those that have started, until a second Ctrl-C. A pool's threads would then keep
    the process from ending.
    """
    stopped, left, results = threading.Event(), deque(enumerate(jobs)), dict[int, Result]()
    if threads == 1:
        return [work(job, stopped) for job in jobs]

    def take(ended: Future[None]) -> None:
        try:
            while not stopped.is_set() and (job := _next_of(left)) is not None:
                results[job[0]] = work(job[1], stopped)
            ended.set_result(None)
        except BaseException as error:
            stopped.set()
            ended.set_exception(error)

    started: list[Future[None]] = []
    try:
        for ended in (Future[None]() for _ in range(min(threads, len(jobs)))):
            in_context = contextvars.copy_context().run
            threading.Thread(target=in_context, args=(take, ended), daemon=True).start()
            started.append(ended)
        wait(started)
    except BaseException:
        stopped.set()
        if busy := wait(started, SECONDS_UNTIL_NOTICE).not_done:
            notice = f"waiting to keep the {len(busy)} calls under way; Ctrl-C again gives them up"
            warnings.warn(notice, stacklevel=1)
            wait(started)
        raise
    for ended in started:
        ended.result()
    return [results[at] for at in range(len(jobs))]


def _next_of(left: deque[Job]) -> Job | None:
    try:
        return left.popleft()
    except IndexError:
        return None

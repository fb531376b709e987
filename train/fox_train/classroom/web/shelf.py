"""Things that are costly to make and to keep, up to a number of bytes."""

import math
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar

from cachetools import LRUCache

from fox_agents.solvers.resources import TooLargeError
from fox_agents.system.sizes import size_of

Thing = TypeVar("Thing")

# Each thing also keeps its rules' compiled tables alive, which `size_of` leaves out.
_BYTES_BESIDE = 2_000_000


class Shelf:
    """What was used longest ago makes way, and is made again when it is next wanted."""

    def __init__(self, room: float = math.inf) -> None:
        self._kept: LRUCache[Hashable, Any] = LRUCache(
            room, lambda thing: min(size_of(thing) + _BYTES_BESIDE, room)
        )
        self._coming: dict[Hashable, Future[Any]] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Thing]) -> Thing:
        """Only those who want the same thing wait for it. What was too large is not tried again."""
        mine: Future[Thing | TooLargeError] = Future()
        with self._lock:
            if key in self._kept:
                thing: Thing | TooLargeError = self._kept[key]
                return _unless_too_large(thing)
            coming: Future[Thing | TooLargeError] = self._coming.setdefault(key, mine)
        if coming is mine:
            try:
                thing = _made(make)
                with self._lock:
                    self._kept[key] = thing
                mine.set_result(thing)
            except BaseException as error:
                mine.set_exception(error)
            with self._lock:
                del self._coming[key]
        return _unless_too_large(coming.result())


def _made(make: Callable[[], Thing]) -> Thing | TooLargeError:
    try:
        return make()
    except TooLargeError as error:
        return TooLargeError(str(error))


def _unless_too_large(thing: Thing | TooLargeError) -> Thing:
    if isinstance(thing, TooLargeError):
        # A new one, because an error that is raised keeps every frame that it passes.
        raise TooLargeError(str(thing))
    return thing

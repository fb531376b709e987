"""Things that are costly to make and to keep, up to a number of bytes."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar

from fox_agents.solvers.resources import TooLargeError
from fox_train.classroom.web.worker import size_of

Thing = TypeVar("Thing")

# Each thing also keeps its rules and their compiled tables alive, which `size_of` leaves out.
_BYTES_BESIDE = 2_000_000


class Shelf:
    """What was used longest ago makes way, and is made again when it is next wanted."""

    def __init__(self, room: float = math.inf) -> None:
        self._room, self._lock = room, threading.Lock()
        self._things: dict[Hashable, Future[Any]] = {}
        self._sizes: OrderedDict[Hashable, int] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], Thing]) -> Thing:
        """Only those who want the same thing wait for it. What was too large is not tried again."""
        mine: Future[Thing | TooLargeError] = Future()
        with self._lock:
            coming = self._things.setdefault(key, mine)
            if key in self._sizes:
                self._sizes.move_to_end(key)
        if coming is mine:
            try:
                mine.set_result(self._made(key, make))
            except BaseException as error:
                with self._lock:
                    del self._things[key]
                mine.set_exception(error)
        thing: Thing | TooLargeError = coming.result()
        if isinstance(thing, TooLargeError):
            # A new one, because an error that is raised keeps every frame that it passes.
            raise TooLargeError(str(thing))
        return thing

    def _made(self, key: Hashable, make: Callable[[], Thing]) -> Thing | TooLargeError:
        thing: Thing | TooLargeError
        try:
            thing = make()
        except TooLargeError as error:
            thing = TooLargeError(str(error))
        if self._room < math.inf:
            size = size_of(thing) + _BYTES_BESIDE
            with self._lock:
                while self._sizes and sum(self._sizes.values()) + size > self._room:
                    del self._things[self._sizes.popitem(last=False)[0]]
                self._sizes[key] = size
        return thing

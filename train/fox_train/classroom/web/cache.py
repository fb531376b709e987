"""Things that are costly to make and to keep, up to a number of bytes."""

import math
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache, cached

from fox_agents.solvers.resources import TooLargeError
from fox_agents.system.sizes import size_of

Thing = TypeVar("Thing")

# Each thing also keeps its rules' compiled tables alive, which `size_of` leaves out.
_BYTES_BESIDE = 2_000_000


class Cache:
    """What was used longest ago makes way, and is made again when it is next wanted."""

    def __init__(self, room: float = math.inf) -> None:
        kept = LRUCache[Hashable, Any](room, lambda each: min(size_of(each) + _BYTES_BESIDE, room))
        self._get = cached(kept, lambda key, _: key, condition=threading.Condition())(_made)

    def get(self, key: Hashable, make: Callable[[], Thing]) -> Thing:
        """Only those who want the same thing wait for it. What was too large is not tried again."""
        thing: Thing | TooLargeError = self._get(key, make)
        if isinstance(thing, TooLargeError):
            # A new one, because an error that is raised keeps every frame that it passes.
            raise TooLargeError(str(thing))
        return thing


def _made(_key: Hashable, make: Callable[[], Any]) -> Any:
    try:
        return make()
    except TooLargeError as error:
        return TooLargeError(str(error))

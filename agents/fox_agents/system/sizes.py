"""How much memory a thing holds, whatever else the process does."""

import gc
import sys
from collections.abc import Iterable
from types import FunctionType, ModuleType

import numpy as np
from numba.core.dispatcher import Dispatcher

from fox_envs.engine.game import Game

# Code outlives whatever refers to it, and leads to everything else.
_CODE = type, ModuleType, FunctionType, Dispatcher
_ARRAY = np.ndarray, np.void


def size_of(thing: object, borrowed: Iterable[object] = ()) -> int:
    """About the bytes of all that it refers to, each once, short of what is `borrowed`."""
    lent, waiting = {id(each) for each in borrowed}, [thing]
    parts: dict[int, object] = {}
    while waiting:
        if id(part := waiting.pop()) in parts or id(part) in lent or isinstance(part, _CODE):
            continue
        parts[id(part)] = part
        if not isinstance(part, _ARRAY):
            waiting += gc.get_referents(part)
        elif isinstance(part.base, _ARRAY):
            waiting.append(part.base)
    # These have room for the largest rules, and what is never written takes no memory.
    sparse = {id(part.tables) for part in parts.values() if isinstance(part, Game)}
    return sum(_own_bytes(part) for key, part in parts.items() if key not in sparse)


def _own_bytes(part: object) -> int:
    if not isinstance(part, _ARRAY):
        return sys.getsizeof(part)
    # A view counts in its base. Other numbers may lie in a map, or come from compiled code.
    return 0 if isinstance(part.base, _ARRAY) else part.nbytes

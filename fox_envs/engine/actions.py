"""Checks on the actions that callers hand in."""

import operator
import reprlib
from typing import Any

import numpy as np

from fox_envs.arrays import Ints
from fox_envs.errors import IllegalActionError

_LARGEST = (1 << 63) - 1


def one_action(action: Any) -> int:
    """A Python or NumPy integer, or a 0-d array of one, as an int that fits 64 bits."""
    try:
        number = operator.index(action)
    except TypeError:
        raise IllegalActionError(f"an action is an integer, not {reprlib.repr(action)}") from None
    if not -_LARGEST <= number <= _LARGEST:
        raise IllegalActionError(f"action {reprlib.repr(number)} is outside the action space")
    return number


def many_actions(actions: Any, count: int) -> Ints:
    """`count` integers, in the one array type that kernels are compiled for."""
    try:
        array = np.asarray(actions)
    except ValueError:
        raise IllegalActionError(f"expected {count} actions, not {reprlib.repr(actions)}") from None
    if array.shape != (count,):
        raise IllegalActionError(f"expected actions of shape ({count},), not {array.shape}")
    if array.dtype.kind not in "iu":
        raise IllegalActionError(f"actions are integers, not {array.dtype}")
    return array.astype(np.int64)

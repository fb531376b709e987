"""What a policy remembers when a game starts."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fox_envs.errors import users_code
from fox_envs.policy import Policy
from fox_envs.settings.rules import Rules


def blank_memory(policy: Policy, rules: Rules) -> NDArray[Any] | None:
    """One row of `Decisions.memory`. It may hold Python objects, so deep-copy it for each use."""
    with users_code(policy.name):
        blank = policy.initial_memory(rules)
    if blank is None:
        return None
    # A ragged list is no array, and an empty one is there to be filled.
    with contextlib.suppress(ValueError):
        array = np.array(blank)
        if isinstance(blank, np.ndarray) or (array.size and array.dtype.kind in "biufc"):
            return array[None]
    row = np.empty(1, object)
    row[0] = blank
    return row

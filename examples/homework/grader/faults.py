"""How a check says what is wrong."""

from collections.abc import Callable, Mapping
from typing import NoReturn

import numpy as np
import pytest

Answer = Callable[..., np.ndarray]


def fail(message: str) -> NoReturn:
    pytest.fail(message, pytrace=False)


def entry(table: np.ndarray, index: object) -> str:
    """The name of the entry with this flat index."""
    state, *action = np.unravel_index(np.asarray(index), table.shape)
    return f"state {state}" + "".join(f", action {each}" for each in action)


def require_finite(found: np.ndarray, matters: np.ndarray | bool = True) -> None:
    if (bad := ~np.isfinite(found) & matters).any():
        fail(
            f"Your answer holds {found.flat[bad.argmax()]} for {entry(found, bad.argmax())}. Is "
            "something divided by 0, or is an illegal action's -inf multiplied or subtracted?"
        )


def require_equal(
    found: np.ndarray,
    right: np.ndarray,
    setting: str,
    hint: str,
    mistakes: Mapping[str, np.ndarray] | None = None,
    within: float = 1e-5,
) -> None:
    """Compares all entries that are not NaN in `right`.

    `mistakes` holds the tables that common mistakes give, under their hints.
    """
    matters = ~np.isnan(right)
    require_finite(found, matters)
    errors = np.where(matters, np.abs(found - right), 0)
    if errors.max() <= within:
        return
    for special, table in (mistakes or {}).items():
        if np.allclose(found[matters], table[matters], rtol=0, atol=within):
            hint = special
            break
    worst = errors.argmax()
    fail(
        f"{setting}: {(errors > within).sum():,} of {matters.sum():,} entries are wrong. For "
        f"{entry(found, worst)} you have {found.flat[worst]:.5f}, not {right.flat[worst]:.5f}. "
        f"{hint}"
    )

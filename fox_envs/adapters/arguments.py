"""What Gymnasium and PettingZoo let a caller pass to any environment."""

import reprlib
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fox_envs.engine.chance import spread
from fox_envs.errors import FoxError
from fox_envs.playing.row_rules import AS_BEFORE
from fox_envs.settings.validation import checked_number

# PettingZoo's checkers send the first to every environment. Minari passes on its own.
_OTHERS_OPTIONS = ("options", "minari_autoseed")


def checked_limit(name: str, limit: int | None) -> int | None:
    """For both registries, -1 also means no limit."""
    return None if limit is None or limit == -1 else checked_number(name, limit, lowest=1)


def seeds_of(seed: int | Sequence[int | None] | None, count: int) -> Sequence[int | None]:
    """One for each game of a batch."""
    if seed is None:
        return [None] * count
    given = seed.tolist() if isinstance(seed, np.ndarray) else seed
    if not isinstance(given, list | tuple | range):
        return spread(checked_number("seed", given, lowest=0), count)
    if len(given) != count:
        raise FoxError(f"expected {count} seeds, not {len(given)}")
    return [None if one is None else checked_number("seed", one, lowest=0) for one in given]


def chosen_rules(options: Any, *known: str) -> Any:
    """The option "rules", if given. Others are no error, because wrappers pass theirs on."""
    if options is None:
        return AS_BEFORE
    given = options if isinstance(options, Mapping) else [options]
    unknown = [key for key in given if key not in ("rules", *known, *_OTHERS_OPTIONS)]
    if unknown:
        warnings.warn(
            f"reset() ignores the options {reprlib.repr(unknown)}. "
            "Settings other than the rules are given when an environment is made.",
            stacklevel=3,
        )
    return options.get("rules", AS_BEFORE) if isinstance(options, Mapping) else AS_BEFORE

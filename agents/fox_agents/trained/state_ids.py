"""Small whole numbers for the states of a small game."""

import numpy as np

from fox_envs import FoxError
from fox_envs.arrays import Ints, Observations
from fox_envs.engine.chance import scramble
from fox_envs.engine.compiler import kernel
from fox_envs.settings.validation import checked_number

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class StateIds:
    """Numbers observations 0, 1, 2... as they are first met. Observations are lossless."""

    def __init__(self, limit: int = 1_000_000) -> None:
        limit = checked_number("limit", limit, 1, 1 << 30)
        self._keys = np.zeros(limit, np.uint64)
        self._slots = np.full(2 << limit.bit_length(), -1, np.int32)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def __call__(self, observations: Observations) -> Ints:
        """The id of each row. Raises `FoxError` past the limit."""
        return self.of_keys(keys_of(observations))

    def of_keys(self, keys: Ints) -> Ints:
        ids = np.empty(len(keys), np.int64)
        self._count = _number(keys, self._slots, self._keys, self._count, ids)
        if len(ids) and ids.min() < 0:
            raise FoxError(
                f"these rules have over {len(self._keys):,} states, too many for a table"
            )
        return ids

    @property
    def keys(self) -> Ints:
        """Each id's key, as `keys_of` gives it."""
        return self._keys[: self._count].copy()


def keys_of(observations: Observations) -> Ints:
    """A 64-bit digest of each row. Weights files store these, so it must never change."""
    words = np.ascontiguousarray(observations, np.float32).view(np.uint32)
    if words.ndim != 2:
        raise FoxError(f"expected a row for each observation, not shape {words.shape}")
    keys = np.empty(len(words), np.uint64)
    _digest(words, np.empty(words.shape[1], np.uint64), keys)
    return keys


@kernel
def _digest(words: Ints, weights: Ints, keys: Ints) -> None:
    for column in range(len(weights)):
        weights[column] = scramble(np.uint64(column + 1) * _MULTIPLIER) | np.uint64(1)
    for row in range(len(words)):
        total = np.uint64(0)
        for column in range(len(weights)):
            # Floats differ mostly in their high bits, which would leave a product's low bits empty.
            word = np.uint64(words[row, column])
            total += (word ^ word >> np.uint64(23)) * weights[column]
        keys[row] = scramble(total)


@kernel
def _number(keys: Ints, slots: Ints, known: Ints, count: int, ids: Ints) -> int:
    for row in range(len(keys)):
        slot = np.int64(keys[row] >> np.uint64(1)) & len(slots) - 1
        while slots[slot] >= 0 and known[slots[slot]] != keys[row]:
            slot = slot + 1 & len(slots) - 1
        if slots[slot] < 0 and count < len(known):
            slots[slot], known[count] = count, keys[row]
            count += 1
        ids[row] = slots[slot]
    return count

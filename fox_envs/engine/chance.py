"""Randomness as a pure function of (seed, game number, purpose, counter)."""

import secrets
from enum import IntEnum

import numpy as np

from fox_envs.engine.compiler import compiled
from fox_envs.settings.validation import checked_number

# The constants of SplitMix64 (Steele, Lea and Flood; Stafford's 13th mixer).
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)

# Environments count their games from 0 and evaluation from here, so no seed makes them meet. It is
# a multiple of every player count, so that evaluation game i is played from seat i % players.
FIRST_EVALUATION_GAME = (1 << 62) + -(1 << 62) % 12
LAST_GAME = (1 << 63) - 1


class Purpose(IntEnum):
    """What a random number is for. A game numbers its own purposes from `FIRST_OF_GAME`."""

    SEAT = 0  # and, at the next counters, the rule set and the lots
    POLICY = 1
    FIRST_OF_GAME = 2


def seed_word(seed: int | None) -> int:
    """A user's seed as 64 bits. None takes fresh entropy."""
    if seed is None:
        return secrets.randbits(64)
    seed = checked_number("seed", seed, lowest=0)
    if seed < 1 << 64:
        return seed
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


def spread(seed: int | None, count: int) -> list[int]:
    """A seed for each slot of a batch. With `seed + slot`, seeds 0 and 1 would share most games."""
    seeds: list[int] = np.random.SeedSequence(seed_word(seed)).generate_state(count, "u8").tolist()
    return seeds


@compiled
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MULTIPLIER
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MULTIPLIER
    return word ^ (word >> np.uint64(31))


@compiled
def game_key(seed: np.uint64, game_number: int) -> np.uint64:
    """The secret from which all of one game's chance follows."""
    return scramble(scramble(seed + _GOLDEN) + np.uint64(game_number) * _GOLDEN)


@compiled
def _random_word(key: np.uint64, purpose: int, counter: int) -> np.uint64:
    return scramble(key + np.uint64(purpose * (1 << 40) + counter) * _GOLDEN)


@compiled
def uniform(key: np.uint64, purpose: int, counter: int) -> float:
    """A number in [0, 1)."""
    return float(np.int64(_random_word(key, purpose, counter) >> np.uint64(11))) / (1 << 53)


@compiled
def lot(key: np.uint64, place: int) -> float:
    """The `Decisions.lots` of a game, for the policy in this place."""
    return uniform(key, Purpose.SEAT, 2 + place)


@compiled
def below(key: np.uint64, purpose: int, counter: int, limit: int) -> int:
    """A whole number from 0 to `limit` - 1."""
    return int(np.int64(_random_word(key, purpose, counter) >> np.uint64(24))) * limit >> 40

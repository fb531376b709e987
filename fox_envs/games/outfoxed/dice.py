"""A throw: three dice, with the matching ones set aside, rolled up to three times."""

import functools
import itertools
import math
import random
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from fox_envs.arrays import Floats
from fox_envs.games.outfoxed.records import DICE, MAX_PAWS, MISS, ROLLS, SEARCH, OutfoxedState

Face: TypeAlias = str | int


def match_chance(matching_faces: int, faces: int) -> float:
    return (1 - (1 - matching_faces / faces) ** ROLLS) ** DICE


def reveal_chance(die: Sequence[Face]) -> float:
    return match_chance(sum(isinstance(face, str) for face in die), len(die))


def search_chances(die: Sequence[Face]) -> Floats:
    """The chance of a miss, and of a match with each number of paws."""
    paw_faces = [face for face in die if isinstance(face, int)]
    matched = match_chance(len(paw_faces), len(die))
    chances = np.zeros(MAX_PAWS + 1)
    if paw_faces:
        one_die = np.bincount(paw_faces) / len(paw_faces)
        total = functools.reduce(np.convolve, [one_die] * DICE)
        chances[: len(total)] = matched * total
    chances[MISS] = 1 - matched
    return chances


def matches(face: Face, is_search: bool) -> bool:
    return isinstance(face, int) == is_search


def rolls_behind(die: Sequence[Face], state: OutfoxedState) -> list[list[Face]]:
    """What the dice show after each roll of the latest throw, drawn to fit its outcome.

    They follow from the public state alone, so they cannot give a secret away.
    """
    rng, is_search = random.Random(int(state.throw_look)), state.thrown_for == SEARCH
    matching = [face for face in die if matches(face, is_search)]
    others = [face for face in die if not matches(face, is_search)]
    (set_aside,) = rng.choices(*_ways(len(matching) / len(die), bool(state.throw == MISS)))

    hands = list(itertools.product(matching or others, repeat=DICE))
    if is_search and state.throw != MISS:
        hands = [hand for hand in hands if sum(map(int, hand)) == state.throw]
    kept = rng.choice(hands)
    return [
        [
            face if at <= roll else rng.choice(others)
            for face, at in zip(kept, set_aside, strict=True)
        ]
        for roll in range(min(max(set_aside) + 1, ROLLS))
    ]


@functools.lru_cache(maxsize=32)
def _ways(share: float, is_miss: bool) -> tuple[list[tuple[int, ...]], list[float]]:
    """At which roll each die may have been set aside, and how likely each way is."""
    # The chance that one die is set aside at each roll, and that it never is.
    chances = [share * (1 - share) ** roll for roll in range(ROLLS)] + [(1 - share) ** ROLLS]
    ways = itertools.product(range(ROLLS + 1), repeat=DICE)
    fitting = [way for way in ways if (ROLLS in way) == is_miss]
    return fitting, [math.prod(chances[at] for at in way) for way in fitting]

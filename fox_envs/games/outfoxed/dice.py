"""The odds of a throw: three dice, with the matching ones set aside, rolled up to three times."""

from collections.abc import Sequence

import numpy as np

from fox_envs.arrays import Floats
from fox_envs.games.outfoxed.records import DICE, MAX_PAWS, MISS, ROLLS


def match_chance(matching_faces: int, faces: int) -> float:
    return (1 - (1 - matching_faces / faces) ** ROLLS) ** DICE


def reveal_chance(die: Sequence[str | int]) -> float:
    return match_chance(sum(isinstance(face, str) for face in die), len(die))


def search_chances(die: Sequence[str | int]) -> Floats:
    """The chance of a miss, and of a match with each number of paws."""
    paw_faces = [face for face in die if isinstance(face, int)]
    matched = match_chance(len(paw_faces), len(die))
    chances = np.zeros(MAX_PAWS + 1)
    if paw_faces:
        one_die = np.bincount(paw_faces) / len(paw_faces)
        total = np.ones(1)
        for _ in range(DICE):
            total = np.convolve(total, one_die)
        chances[: len(total)] = matched * total
    chances[MISS] = 1 - matched
    return chances

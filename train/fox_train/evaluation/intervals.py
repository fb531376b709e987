"""95% intervals."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev

import numpy as np

Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)


def wilson(wins: int, games: int) -> Interval:
    """Wilson's score interval, which stays honest near 0 and 1."""
    middle = (wins + _Z**2 / 2) / (games + _Z**2)
    half = _Z * math.sqrt(wins * (games - wins) / games + _Z**2 / 4) / (games + _Z**2)
    return max(middle - half, 0.0) if wins else 0.0, middle + half if wins < games else 1.0


def normal(mean: float, standard_error: float) -> Interval:
    """For a mean of many games."""
    return mean - _Z * standard_error, mean + _Z * standard_error


def student(rates: Sequence[float]) -> Interval:
    """For the mean of a few independent win rates."""
    low, high = student_unclipped(rates)
    return max(low, 0.0), min(high, 1.0)


def student_unclipped(figures: Sequence[float]) -> Interval:
    half = _t_quantile(len(figures) - 1) * stdev(figures) / math.sqrt(len(figures))
    return fmean(figures) - half, fmean(figures) + half


def _t_quantile(degrees: int) -> float:
    # The angle atan(t / √degrees) has a density in proportion to cos ** (degrees - 1).
    angles = np.linspace(0, math.pi / 2, 20_001)
    mass = np.cos((angles[1:] + angles[:-1]) / 2) ** (degrees - 1)
    return math.sqrt(degrees) * math.tan(np.interp(0.95, mass.cumsum() / mass.sum(), angles[1:]))


def paired(only_first: int, only_second: int, games: int) -> Interval:
    """Agresti and Min's interval for a difference, from the games that only one of two won."""
    first, second, total = only_first + 0.5, only_second + 0.5, games + 2
    middle = (first - second) / total
    half = _Z * math.sqrt(first + second - (first - second) ** 2 / total) / total
    return max(middle - half, -1.0), min(middle + half, 1.0)

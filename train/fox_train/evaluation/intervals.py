"""95% intervals."""

import functools
import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev

import numpy as np

from fox_envs.arrays import Floats, Ints

Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)
_AS_GOOD_AS_NORMAL = 5000
# Made-up games that lost everything. Blunders this frequent go unseen one time in twenty.
_UNSEEN_BLUNDERS = 3
# The Poisson means at which a count of at least 1, 2 or 3 has a chance of 5%.
_LEAST_MEANS = {1: 0.0513, 2: 0.3554, 3: 0.8177}


def wilson(wins: int, games: int) -> Interval:
    """Wilson's score interval, with exact limits for up to three wins or losses.

    Without those, it covers a rate near 0 or 1 as seldom as 84 times in 100.
    """
    return _lowest_rate(wins, games), 1 - _lowest_rate(games - wins, games)


def _lowest_rate(count: int, games: int) -> float:
    half = _Z * math.sqrt(count * (games - count) / games + _Z**2 / 4)
    score = (count + _Z**2 / 2 - half) / (games + _Z**2)
    if count == games:
        return min(score, math.pow(0.025, 1 / games))
    return min(score, _LEAST_MEANS.get(count, games) / games) if count else 0.0


def normal(mean: float, standard_error: float) -> Interval:
    """For a mean of many games."""
    return mean - _Z * standard_error, mean + _Z * standard_error


def of_losses(lost: Floats, blunder: float = 1.0) -> tuple[float, Interval]:
    """For the mean of the win chance that each game lost. An unseen one may lose `blunder`."""
    mean = float(lost.mean())
    variance = (float(np.square(lost - mean).sum()) + _UNSEEN_BLUNDERS * blunder**2) / len(lost)
    return mean, normal(mean, math.sqrt(variance / len(lost)))


def of_ratio(lost: Floats, usual: Floats, worst: Floats) -> tuple[float, Interval]:
    """For the sum of some losses over that of the `usual` ones. Each could have been `worst`.

    A few large losses carry the sum, so it allows for one more, the largest that there could be.
    """
    ratio, total = float(lost.sum() / usual.sum()), float(usual.sum())
    spread = np.square(lost - ratio * usual).sum() + np.square(worst).max()
    half = t_quantile(max(len(lost) - 1, 1)) * math.sqrt(spread) / total
    return ratio, (max(ratio - half, 0.0), min(ratio + half, float(worst.sum()) / total))


def over_games(figures: Floats, games: Ints) -> tuple[float, Interval]:
    """For the mean of decisions' figures, which are alike within each of the numbered games."""
    mean, count = float(figures.mean()), np.count_nonzero(np.bincount(games))
    if count == 1:
        return mean, (mean - 1, mean + 1)
    spread = np.square(np.bincount(games, figures - mean)).sum() * count / (count - 1)
    half = t_quantile(count - 1) * math.sqrt(spread) / len(figures)
    return mean, (mean - half, mean + half)


def margin(figures: Floats) -> float:
    """Of the mean of many games' figures, by [game] or by [game, seat]."""
    return _Z * math.sqrt(figures.var(axis=0, ddof=1).mean() / figures.size)


def student(figures: Sequence[float]) -> Interval:
    """For the mean of a few independent figures."""
    half = t_quantile(len(figures) - 1) * stdev(figures) / math.sqrt(len(figures))
    return fmean(figures) - half, fmean(figures) + half


@functools.cache
def t_quantile(degrees: int, level: float = 0.95) -> float:
    if degrees > _AS_GOOD_AS_NORMAL:
        return NormalDist().inv_cdf((1 + level) / 2)
    # The angle atan(t / √degrees) has a density in proportion to cos ** (degrees - 1).
    angles = np.linspace(0, math.pi / 2, 20_001)
    mass = np.cos((angles[1:] + angles[:-1]) / 2) ** (degrees - 1)
    return math.sqrt(degrees) * math.tan(np.interp(level, mass.cumsum() / mass.sum(), angles[1:]))


def over_seeds(rates: Sequence[float], each_run: Sequence[Interval]) -> Interval:
    """For the mean of some runs' win rates, each of which has an interval over its own games.

    It is Student's, unless the runs agree more closely than the luck of their games allows.
    """
    if len(rates) == 1:
        return each_run[0]
    lows, highs = np.subtract(each_run, np.array(rates)[:, None]).T / len(rates)
    pooled = fmean(rates) - math.hypot(*lows), fmean(rates) + math.hypot(*highs)
    low, high = _spanning(student(rates), pooled)
    return max(low, 0.0), min(high, 1.0)


def over_rule_sets(regrets: Sequence[Sequence[float]], on_this_list: Interval) -> Interval:
    """For the mean of regrets by [run][rule set], had other rule sets been drawn as well.

    `on_this_list` is its interval over the games and the seeds alone.
    """
    by_rule_set = np.mean(regrets, axis=0).tolist()
    if len(by_rule_set) == 1:
        return on_this_list
    mean, (low, high) = fmean(by_rule_set), student(by_rule_set)
    # The rule sets' spread holds the luck of the games, but not that of the training.
    if len(regrets) > 1:
        half = math.hypot(high - mean, student([fmean(run) for run in regrets])[1] - mean)
        low, high = mean - half, mean + half
    return _spanning((max(low, -1.0), min(high, 1.0)), on_this_list)


def _spanning(one: Interval, other: Interval) -> Interval:
    return min(one[0], other[0]), max(one[1], other[1])


def paired(only_first: int, only_second: int, games: int) -> Interval:
    """Bonett and Price's interval for a difference, from the games that only one of two won.

    Student's quantile widens it for a handful of games.
    """
    first, second, total = only_first + 1, only_second + 1, games + 2
    middle = (first - second) / total
    error = math.sqrt(first + second - (first - second) ** 2 / total) / total
    half = t_quantile(total - 1) * error
    return max(middle - half, -1.0), min(middle + half, 1.0)

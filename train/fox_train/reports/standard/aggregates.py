"""Figures over all tasks, with their 95% intervals. Scores come by [task, seed]."""

import math

import numpy as np

from fox_envs.arrays import Floats
from fox_train.evaluation.intervals import Interval, t_quantile, wilson

_RESAMPLES = 10_000
# At 0.95 they would cover as little as 90% where some runs of a task take off and others stay at 0.
_LEVEL = 0.985


def mean_interval(scores: Floats, least_margin: float = 0) -> Interval:
    """Student's, over the seeds of fixed tasks.

    It takes the degrees of freedom of a single task, since one often has nearly all the spread.
    """
    deviation = math.sqrt(scores.var(axis=1, ddof=1).mean() / scores.size)
    margin = max(t_quantile(scores.shape[1] - 1, _LEVEL) * deviation, least_margin)
    return float(scores.mean()) - margin, float(scores.mean()) + margin


def interquartile_mean(scores: Floats) -> Floats:
    """Along the last axis, without its lowest and highest quarter, each rounded down."""
    cut = scores.shape[-1] // 4
    means: Floats = np.sort(scores)[..., cut : scores.shape[-1] - cut].mean(axis=-1)
    return means


def iqm_interval(scores: Floats, least_margin: float = 0) -> Interval:
    """Student's, for the interquartile mean.

    Its deviation is a bootstrap's, whose seeds are normal with each task's mean and deviation.
    Drawing from the few seeds themselves would miss most of what a task with wild ones can do.
    """
    means, spreads = scores.mean(axis=1)[:, None], scores.std(axis=1, ddof=1)[:, None]
    drawn = np.random.default_rng(0).normal(means, spreads, (_RESAMPLES, *scores.shape))
    deviation = float(interquartile_mean(drawn.reshape(_RESAMPLES, -1)).std())
    margin = max(t_quantile(scores.shape[1] - 1, _LEVEL) * deviation, least_margin)
    # With endless seeds the quarters fall elsewhere, so it reaches round that figure too.
    centres = [float(interquartile_mean(each.ravel())) for each in (scores, drawn)]
    return min(centres) - margin, max(centres) + margin


def chance_of_improvement(one: Floats, other: Floats) -> tuple[float, Interval]:
    """That a run of `one` outscores a run of `other` on a task drawn evenly. A tie counts half.

    It varies no more than a share of as many coin tosses as there are runs.
    """
    leads = np.sign(one[:, :, None] - other[:, None, :])
    chance = float(leads.mean() + 1) / 2
    return chance, _of_share(chance, one.size)


def profile(scores: Floats, thresholds: Floats) -> tuple[Floats, Floats]:
    """The share of runs above each threshold, and its intervals by [threshold, end]."""
    shares = (scores.ravel() > thresholds[:, None]).mean(axis=1)
    return shares, np.array([_of_share(share, scores.size) for share in shares])


def _of_share(share: float, runs: int) -> Interval:
    count = round(share * runs, 9)
    return wilson(math.floor(count), runs)[0], wilson(math.ceil(count), runs)[1]

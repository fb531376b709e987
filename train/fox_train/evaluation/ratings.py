"""Bradley–Terry ratings, for games of one agent against copies of another."""

import math

import numpy as np

from fox_envs.arrays import Floats

_ELO = 400 / math.log(10)
_NEWTON_STEPS = 50
_SETTLED = 1e-4
# Won, and lost, in every pairing. They keep the ratings finite.
_MADE_UP_GAMES = 0.5
_RESAMPLES = 1000
_LEAST_WEIGHT = 1e-3


def ratings(wins: Floats, losses: Floats, rivals: int) -> Floats:
    """On the Elo scale, with a mean of 0, from counts by [..., agent, opponent].

    If somebody wins, it is the agent with odds of its strength to that of all its rivals together.
    """
    return _fitted(wins + _MADE_UP_GAMES, losses + _MADE_UP_GAMES, rivals)


def rating_intervals(wins: Floats, losses: Floats, rivals: int) -> Floats:
    """The 95% intervals by [end, agent], from counts by [block of games, agent, opponent].

    A Bayesian bootstrap weighs whole blocks, whose pairings share their dice. As in Gaffke's bound
    on a mean, an agent's lower end adds a made-up round of the seats in which it loses to all, and
    its upper end one in which it beats all. So they hold with few games, and with none won.
    """
    rng, agents = np.random.default_rng(0), wins.shape[-1]
    weights = rng.exponential(size=(_RESAMPLES, len(wins)))
    made_up = (rivals + 1) * rng.exponential(size=(_RESAMPLES, 1, 1))
    won, lost = (np.tensordot(weights, each, 1) + _LEAST_WEIGHT for each in (wins, losses))
    ends = np.empty((2, agents))
    for agent, is_own in enumerate(np.eye(agents)):
        as_agent, as_opponent = made_up * is_own[:, None], made_up * is_own
        worst = _fitted(won + as_opponent, lost + as_agent, rivals)[:, agent]
        best = _fitted(won + as_agent, lost + as_opponent, rivals)[:, agent]
        ends[:, agent] = np.percentile(worst, 2.5), np.percentile(best, 97.5)
    # A rating's own half games can take it outside.
    rated = ratings(wins.sum(axis=0), losses.sum(axis=0), rivals)
    return np.stack([np.minimum(ends[0], rated), np.maximum(ends[1], rated)])


def _fitted(wins: Floats, losses: Floats, rivals: int) -> Floats:
    agents = wins.shape[-1]
    pairs = 1 - np.eye(agents)
    wins, games = wins * pairs, (wins + losses) * pairs
    strengths = np.zeros(wins.shape[:-1])
    for _ in range(_NEWTON_STEPS):
        leads = strengths[..., :, None] - strengths[..., None, :] - math.log(rivals)
        expected = 1 / (1 + np.exp(-leads))
        surprise, weight = wins - games * expected, games * expected * (1 - expected)
        weight += weight.swapaxes(-1, -2).copy()
        # The constant term holds the mean, which the games say nothing about.
        curvature = np.eye(agents) * weight.sum(axis=-1)[..., None] - weight + 1
        slope = surprise.sum(axis=-1) - surprise.sum(axis=-2)
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        strengths += step.clip(-1, 1)
        if np.abs(step).max() < _SETTLED:
            break
    centred: Floats = _ELO * (strengths - strengths.mean(axis=-1, keepdims=True))
    return centred

"""Bradley–Terry ratings, for games of one agent against copies of another."""

import math

import numpy as np

from fox_envs.arrays import Floats

_ELO = 400 / math.log(10)
_NEWTON_STEPS = 50


def ratings(wins: Floats, losses: Floats, rivals: int) -> Floats:
    """On the Elo scale, with a mean of 0, from counts by [..., agent, opponent].

    If somebody wins, it is the agent with odds of its strength to that of all its rivals together.
    Half a game won and half a game lost in every pairing keep the ratings finite.
    """
    agents = wins.shape[-1]
    pairs = 1 - np.eye(agents)
    wins, games = (wins + 0.5) * pairs, (wins + losses + 1) * pairs
    strengths = np.zeros(wins.shape[:-1])
    for _ in range(_NEWTON_STEPS):
        leads = strengths[..., :, None] - strengths[..., None, :] - math.log(rivals)
        expected = 1 / (1 + np.exp(-leads))
        surprise, weight = wins - games * expected, games * expected * (1 - expected)
        weight += weight.swapaxes(-1, -2).copy()
        # The constant term holds the mean, which the games say nothing about.
        curvature = np.eye(agents) * weight.sum(axis=-1)[..., None] - weight + 1
        slope = surprise.sum(axis=-1) - surprise.sum(axis=-2)
        strengths += np.linalg.solve(curvature, slope[..., None])[..., 0].clip(-1, 1)
    centred: Floats = _ELO * (strengths - strengths.mean(axis=-1, keepdims=True))
    return centred

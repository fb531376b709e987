"""Textbook dynamic programming over what `as_mdp` returns."""

import numpy as np


def settled(mdp, combine):
    """Q-values, from values that start at a sure loss, so that a game without end is not won."""
    values = -mdp.masks.any(axis=1).astype(float)
    while True:
        q = mdp.rewards + np.stack([matrix @ values for matrix in mdp.transitions], axis=1)
        before, values = values, combine(q)
        if np.abs(values - before).max() < 1e-11:
            return q, (mdp.start @ values + 1) / 2


def value_iteration(mdp):
    """The best Q-values, and their win chance."""
    return settled(mdp, lambda q: q.max(axis=1))


def win_chance(mdp, probabilities):
    return settled(mdp, lambda q: (q * probabilities).sum(axis=1))[1]


def arbitrary_policy(mdp):
    """Probabilities that respect no symmetry of the game."""
    weights = np.random.default_rng(0).random(mdp.masks.shape) ** 4 * mdp.masks
    return weights / weights.sum(axis=1, keepdims=True).clip(min=1e-300)

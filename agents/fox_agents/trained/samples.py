"""Positions to try a network on, and what its outputs there say of it."""

import functools

import numpy as np

from fox_envs import Rules
from fox_envs.adapters.vector_env import FoxVectorEnv
from fox_envs.arrays import Floats, Masks, Observations

_GAMES, _STEPS = 7, 32


@functools.lru_cache(4)
def sample_steps(rules: Rules) -> list[tuple[Observations, Masks]]:
    """Each step of a few games of random play."""
    envs = FoxVectorEnv(_GAMES, rules=rules, autoreset_mode="SameStep")
    luck, steps = np.random.default_rng(0), []
    observations, infos = envs.reset(seed=list(range(_GAMES)))
    for _ in range(_STEPS):
        steps.append((observations, masks := infos["action_mask"]))
        observations, *_, infos = envs.step((masks * (1 + luck.random(masks.shape))).argmax(axis=1))
    envs.close()
    return steps


def are_probabilities(outputs: Floats) -> bool:
    """Whether every row has been through a softmax, or is normalised in some other way."""
    return bool((outputs >= 0).all() and np.allclose(outputs.sum(axis=1), 1, atol=1e-3))

"""What `FastMaskablePPO` needs of a policy."""

import functools
from abc import ABC, abstractmethod
from typing import Any

from stable_baselines3.common.policies import BasePolicy

from fox_envs.arrays import Floats, Ints, Masks
from fox_train.sb3.optimisers import Optimiser, optimiser_of


class Passes(ABC):
    """A policy's forward and backward pass, on arrays. A policy's method `passes()` gives them.

    They are asked for before each rollout and each update, so they may hold views of the weights.
    """

    #: A minibatch goes through in parts of at most this many rows, to stay in the cache.
    rows_at_once = 2048
    #: If not, a truncated game's last reward is final.
    values_truncated_games = True

    def __init__(self, policy: BasePolicy) -> None:
        self.policy: Any = policy

    @functools.cached_property
    def optimiser(self) -> Optimiser:
        return optimiser_of(self.policy)

    @abstractmethod
    def act(self, observations: Any, masks: Masks, luck: Floats) -> tuple[Ints, Floats, Floats]:
        """Actions, values and log-probabilities. `luck` is uniform in [0, 1), one for each game."""

    @abstractmethod
    def values(self, observations: Any, masks: Masks | None) -> Floats:
        """Of the positions after a rollout, or of truncated games, which have no masks."""

    @abstractmethod
    def forward(self, buffer: Any, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """For rows of the buffer: their values, their actions' log-probabilities, and entropies."""

    @abstractmethod
    def backward(self, by_value: Floats, by_log_prob: Floats, by_entropy: Floats) -> None:
        """Add to the gradients, from the loss's slopes by what the last `forward` gave."""

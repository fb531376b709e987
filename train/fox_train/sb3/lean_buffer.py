"""MaskablePPO's rollout buffer, with less copying."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from stable_baselines3.common.buffers import BaseBuffer

from fox_envs.arrays import Ints

_NUMBERS = ("rewards", "returns", "episode_starts", "values", "log_probs", "advantages")
_SAMPLED = "observations", "actions", "values", "log_probs", "advantages", "returns", "action_masks"


class LeanBuffer(MaskableRolloutBuffer):
    """Keeps masks as bytes, uses its large arrays again, and never reorders them.

    A *row* is a step of one game, numbered step × `n_envs` + game.
    """

    #: For shuffling, and for drawing actions.
    generator: Any = np.random

    def reset(self) -> None:
        shape = self.buffer_size, self.n_envs
        if not hasattr(self, "observations"):
            self.mask_dims = int(self.action_space.n)  # type: ignore[attr-defined]
            self.observations = np.zeros((*shape, *self.obs_shape), self.observation_space.dtype)
            self.action_masks = np.ones((*shape, self.mask_dims), np.int8)
        self.actions = np.zeros((*shape, 1), np.int64)
        for name in _NUMBERS:
            setattr(self, name, np.zeros(shape, np.float32))
        BaseBuffer.reset(self)

    def add(  # type: ignore[override]
        self,
        obs: Any,
        action: Any,
        reward: Any,
        episode_start: Any,
        value: Any,
        log_prob: Any,
        action_masks: Any = None,
    ) -> None:
        step = self.pos
        self.observations[step], self.actions[step] = obs, action.reshape(-1, 1)
        self.rewards[step], self.episode_starts[step] = reward, episode_start
        self.values[step], self.log_probs[step] = (
            value.cpu().numpy().ravel(),
            log_prob.cpu().numpy(),
        )
        masks = self.action_masks[step]
        masks[:] = True if action_masks is None else action_masks.reshape(masks.shape) != 0
        self.pos += 1
        self.full = self.pos == self.buffer_size

    def take(self, name: str, rows: Ints) -> Any:
        """These rows of one of its arrays."""
        array = getattr(self, name)
        return array.reshape(-1, *array.shape[2:]).take(rows, axis=0)

    def minibatches(self, size: int | None) -> list[Ints]:
        """The rows that the stock buffer, which lists them game by game, would give."""
        by_game = np.arange(self.values.size).reshape(self.values.shape).T.ravel()
        rows, size = self.generator.permutation(by_game), size or len(by_game)
        # The order within a minibatch changes no mean, and memory is read faster in its own.
        return [np.sort(rows[start : start + size]) for start in range(0, len(rows), size)]

    def get(self, batch_size: int | None = None) -> Iterator[Any]:  # type: ignore[override]
        assert self.full
        return map(self._get_samples, self.minibatches(batch_size))

    def _get_samples(self, batch_inds: Ints, env: Any = None) -> Any:

        columns = (self.to_torch(self.take(name, batch_inds), copy=False) for name in _SAMPLED)
        return MaskableRolloutBufferSamples(*columns)

"""The action mask as a part of the observation, where most trainers look for it."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces


class ObserveMask(
    gymnasium.ObservationWrapper[dict[str, Any], Any, Any], gymnasium.utils.RecordConstructorArgs
):
    """Observations become `{"observation": ..., "action_mask": ...}`, or take the keys given."""

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        observation_key: str = "observation",
        mask_key: str = "action_mask",
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, observation_key=observation_key, mask_key=mask_key
        )
        super().__init__(env)
        assert isinstance(env.action_space, spaces.Discrete)
        masks = spaces.Box(0, 1, (int(env.action_space.n),), np.int8)
        self.observation_space = spaces.Dict(
            {observation_key: env.observation_space, mask_key: masks}
        )
        self._observation_key, self._mask_key = observation_key, mask_key

    def observation(self, observation: Any) -> dict[str, Any]:
        mask = self.env.get_wrapper_attr("action_masks")()
        return {self._observation_key: observation, self._mask_key: mask}

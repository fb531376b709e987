"""MaskablePPO's policy and buffer, with the same results for less work."""

from typing import Any

import numpy as np
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.buffers import RolloutBuffer
from torch import Tensor, nn

from fox_train.training.learners import legal_softmax


class LeanPolicy(MaskableActorCriticPolicy):
    """Scores only legal actions. The stock policy builds three distributions over them all."""

    action_net: nn.Linear

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        if deterministic:
            return super().forward(obs, deterministic, action_masks)
        hidden, values = self._hidden_and_values(obs)
        actions, log_chances = legal_softmax.sample(self.action_net, hidden, action_masks)
        return actions, values, log_chances

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        hidden, values = self._hidden_and_values(obs)
        return values, *legal_softmax.assess(self.action_net, hidden, action_masks, actions)

    def _hidden_and_values(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        for_policy, for_value = self.mlp_extractor(self.extract_features(obs))
        return for_policy, self.value_net(for_value)


class LeanBuffer(MaskableRolloutBuffer):
    """Keeps masks as bytes, where the stock buffer keeps floats."""

    def reset(self) -> None:
        self.mask_dims = int(self.action_space.n)  # type: ignore[attr-defined]
        self.action_masks = np.ones((self.buffer_size, self.n_envs, self.mask_dims), np.int8)
        RolloutBuffer.reset(self)

    def to_torch(self, array: Any, copy: bool = False) -> Tensor:
        # A sample is a copy already.
        return super().to_torch(array, copy)

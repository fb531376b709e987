"""MaskablePPO's policy and buffer, with the same results for less work."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.buffers import RolloutBuffer
from torch import Tensor

from fox_envs import FoxError
from fox_train.training.learners.masking import masked


class LeanPolicy(MaskableActorCriticPolicy):
    """Normalises the logits once. The stock policy builds and checks three distributions."""

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self._logits_and_values(obs, action_masks)
        if deterministic:
            actions = logits.argmax(dim=1, keepdim=True)
        else:
            totals = logits.softmax(dim=1).cumsum(dim=1)
            if not totals[:, -1].isfinite().all():
                raise FoxError("training has diverged; try a lower learning_rate")
            # In (0, total], so the first total that reaches it is never a masked action's.
            luck = (1 - torch.rand_like(totals[:, :1])) * totals[:, -1:]
            actions = torch.searchsorted(totals, luck)
        return actions.squeeze(1), values, logits.log_softmax(dim=1).gather(1, actions).squeeze(1)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self._logits_and_values(obs, action_masks)
        log_chances = logits.log_softmax(dim=1)
        entropy = -(logits.softmax(dim=1) * log_chances).sum(dim=1)
        return values, log_chances.gather(1, actions[:, None]).squeeze(1), entropy

    def _logits_and_values(self, obs: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        for_policy, for_value = self.mlp_extractor(self.extract_features(obs))
        logits = self.action_net(for_policy)
        if masks is not None:
            logits = masked(logits, masks)
        return logits, self.value_net(for_value)


class LeanBuffer(MaskableRolloutBuffer):
    """Keeps masks as bytes, where the stock buffer keeps floats."""

    def reset(self) -> None:
        self.mask_dims = int(self.action_space.n)  # type: ignore[attr-defined]
        self.action_masks = np.ones((self.buffer_size, self.n_envs, self.mask_dims), np.int8)
        RolloutBuffer.reset(self)

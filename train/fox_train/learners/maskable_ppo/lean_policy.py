"""MaskablePPO's policy and buffer, with the same results for less work."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.buffers import RolloutBuffer
from torch import Generator, Tensor, nn

from fox_agents.trained.agent import check_outputs
from fox_train.sb3 import legal_softmax
from fox_train.sb3.legal_scores import as_array

_COLUMNS = ("observations", "actions", "values", "log_probs", "advantages", "returns")


class LeanPolicy(MaskableActorCriticPolicy):
    """Scores only legal actions. The stock policy builds three distributions over them all."""

    action_net: nn.Linear
    generator: Generator | None = None

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        if deterministic:
            return super().forward(obs, deterministic, action_masks)
        hidden, values = self._hidden_and_values(obs)
        actions, log_chances = legal_softmax.sample(
            self.action_net, hidden, action_masks, self.generator
        )
        return actions, values, log_chances

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        hidden, values = self._hidden_and_values(obs)
        return values, *legal_softmax.assess(self.action_net, hidden, action_masks, actions)

    def _hidden_and_values(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        for_policy, for_value = self.mlp_extractor(self.extract_features(obs))
        values = self.value_net(for_value)
        check_outputs(as_array(values))
        return for_policy, values


class LeanBuffer(MaskableRolloutBuffer):
    """Keeps masks as bytes, where the stock buffer keeps floats, and shuffles by its own draws."""

    generator: np.random.RandomState

    def get(self, batch_size: int) -> Iterator[Any]:  # type: ignore[override]
        if not self.generator_ready:
            for name in (*_COLUMNS, "action_masks"):
                setattr(self, name, self.swap_and_flatten(getattr(self, name)))
            self.generator_ready = True
        order = self.generator.permutation(len(self.actions))
        return map(self._get_samples, np.split(order, len(order) // batch_size))

    def reset(self) -> None:
        self.mask_dims = int(self.action_space.n)  # type: ignore[attr-defined]
        self.action_masks = np.ones((self.buffer_size, self.n_envs, self.mask_dims), np.int8)
        RolloutBuffer.reset(self)

    def to_torch(self, array: Any, copy: bool = False) -> Tensor:
        # A sample is a copy already.
        return super().to_torch(array, copy)

"""MaskablePPO's policy and buffer, with the same results for less work."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.buffers import RolloutBuffer
from torch import Generator, Tensor, nn

from fox_agents.trained.agent import check_outputs
from fox_train.sb3.legal_scores import LegalScores, as_array
from fox_train.sb3.legal_softmax import Softmax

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
        legal = LegalScores(hidden, self.action_net.weight, self.action_net.bias, action_masks)
        softmax = Softmax(legal, legal.scores)
        places = softmax.draw(self.generator)
        actions = legal.actions[places].astype(np.int64)
        return legal.tensor(actions), values, legal.tensor(softmax.log_chances[places])

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        hidden, values = self._hidden_and_values(obs)
        apply: Any = _Assessment.apply
        weight, bias = self.action_net.weight, self.action_net.bias
        log_chances, entropy = apply(hidden, weight, bias, action_masks, actions)
        return values, log_chances, entropy

    def _hidden_and_values(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        for_policy, for_value = self.mlp_extractor(self.extract_features(obs))
        values = self.value_net(for_value)
        check_outputs(as_array(values))
        return for_policy, values


class _Assessment(torch.autograd.Function):
    """The log-probability of the taken actions, and each row's entropy."""

    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, masks: Any, actions: Tensor
    ) -> tuple[Tensor, Tensor]:
        legal = ctx.legal = LegalScores(hidden, weight, bias, masks)
        softmax = ctx.softmax = Softmax(legal, legal.scores)
        ctx.taken = legal.places_of(as_array(actions))
        return legal.tensor(softmax.log_chances[ctx.taken]), legal.tensor(softmax.entropy)

    @staticmethod
    def backward(ctx: Any, by_log_chance: Tensor, by_entropy: Tensor) -> tuple[Tensor | None, ...]:
        by_score = ctx.softmax.pass_back(ctx.taken, by_log_chance, by_entropy)
        return *ctx.legal.gradients(by_score), None, None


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

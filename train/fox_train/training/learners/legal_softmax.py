"""The distribution over legal actions that a policy's last layer gives."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fox_envs import FoxError
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import kernel
from fox_train.training.learners.legal_scores import LegalScores, as_array

# Smaller chances would underflow on the way back, which is slow, and change no sum.
_LOWEST_LOG_ODDS = -40.0


def sample(
    layer: nn.Linear, hidden: Tensor, masks: Any, generator: torch.Generator | None
) -> tuple[Tensor, Tensor]:
    """An action for each row, and its log-probability."""
    softmax = _Softmax(hidden, layer.weight, layer.bias, masks)
    places, luck = np.empty(softmax.rows, np.int64), torch.rand(softmax.rows, generator=generator)
    _draw(softmax.starts, softmax.chances, luck.numpy(), places)
    actions = softmax.actions[places].astype(np.int64)
    return softmax.tensor(actions), softmax.tensor(softmax.log_chances[places])


def assess(layer: nn.Linear, hidden: Tensor, masks: Any, actions: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probability of these legal actions, and each row's entropy, with gradients."""
    apply: Any = _Assessment.apply
    log_chances, entropy = apply(hidden, layer.weight, layer.bias, masks, actions)
    return log_chances, entropy


class _Softmax(LegalScores):
    def __init__(self, hidden: Tensor, weight: Tensor, bias: Tensor, masks: Any) -> None:
        super().__init__(hidden, weight, bias, masks)
        self.chances, self.log_chances = np.empty((2, len(self.scores)), np.float32)
        self.entropy = np.empty(self.rows, np.float32)
        _normalise(self.starts, self.scores, self.chances, self.log_chances, self.entropy)

    def places_of(self, actions: Ints) -> Ints:
        places = np.full(self.rows, -1)
        _locate(self.starts, self.actions, actions.reshape(self.rows), places)
        if places.min() < 0:
            raise FoxError("an action is not in its mask")
        return places


class _Assessment(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, masks: Any, actions: Tensor
    ) -> tuple[Tensor, Tensor]:
        softmax = ctx.softmax = _Softmax(hidden, weight, bias, masks)
        ctx.taken = softmax.places_of(as_array(actions))
        return softmax.tensor(softmax.log_chances[ctx.taken]), softmax.tensor(softmax.entropy)

    @staticmethod
    def backward(ctx: Any, by_log_chance: Tensor, by_entropy: Tensor) -> tuple[Tensor | None, ...]:
        softmax, slopes = ctx.softmax, (as_array(by_log_chance), as_array(by_entropy))
        by_score = softmax.chances.copy()
        _differentiate(softmax.starts, softmax.log_chances, softmax.entropy, *slopes, by_score)
        by_score[ctx.taken] += slopes[0]
        return *softmax.gradients(by_score), None, None


@kernel
def _normalise(
    starts: Ints, scores: Floats, chances: Floats, log_chances: Floats, entropy: Floats
) -> None:
    for row in range(len(entropy)):
        best, total, entropy[row] = scores[starts[row]], np.float32(0), 0
        for place in range(starts[row], starts[row + 1]):
            best = max(best, scores[place])
        for place in range(starts[row], starts[row + 1]):
            log_odds = scores[place] - best
            chances[place] = 0 if log_odds < _LOWEST_LOG_ODDS else math.exp(log_odds)
            total += chances[place]
        log_total = np.log(total)
        for place in range(starts[row], starts[row + 1]):
            chances[place] /= total
            log_chances[place] = scores[place] - best - log_total
            entropy[row] -= chances[place] * log_chances[place]


@kernel
def _draw(starts: Ints, chances: Floats, luck: Floats, places: Ints) -> None:
    for row in range(len(places)):
        passed = 0.0
        for place in range(starts[row], starts[row + 1]):
            if passed <= luck[row] and chances[place] > 0:
                places[row] = place
            passed += chances[place]


@kernel
def _locate(starts: Ints, actions: Ints, wanted: Ints, places: Ints) -> None:
    for row in range(len(places)):
        for place in range(starts[row], starts[row + 1]):
            if actions[place] == wanted[row]:
                places[row] = place


@kernel
def _differentiate(
    starts: Ints,
    log_chances: Floats,
    entropy: Floats,
    by_log_chance: Floats,
    by_entropy: Floats,
    chances: Floats,
) -> None:
    """Turn the chances into the gradient, without the taken action's own term."""
    for row in range(len(entropy)):
        for place in range(starts[row], starts[row + 1]):
            surprise = log_chances[place] + entropy[row]
            chances[place] *= -by_log_chance[row] - by_entropy[row] * surprise

"""A network's last layer, worked out for the legal actions alone.

Outfoxed! has hundreds of actions and few are legal at once, so torch would spend most of a training
step on the others. These loops run on the CPU, whatever the network's device.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from fox_agents.trained.agent import check_outputs
from fox_agents.trained.legal_actions import LegalActions
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import kernel, summing


def as_array(values: Any) -> Any:
    return np.ascontiguousarray(values.detach().cpu() if isinstance(values, Tensor) else values)


class LegalScores(LegalActions):
    """`scores` has one for each legal action."""

    def __init__(self, hidden: Tensor, weight: Tensor, bias: Tensor, masks: Any) -> None:
        self._device, self._hidden, self._weight = hidden.device, as_array(hidden), as_array(weight)
        shape = len(hidden), len(weight)
        super().__init__(np.ones(shape) if masks is None else as_array(masks).reshape(shape))
        self.scores = np.empty(self.count, np.float32)
        _score(self._hidden, self._weight, as_array(bias), self.starts, self.actions, self.scores)
        check_outputs(self.scores)

    def gradients(self, by_score: Floats) -> tuple[Tensor, ...]:
        """Of the hidden values, the weight and the bias."""
        by_hidden, by_weight = np.zeros_like(self._hidden), np.zeros_like(self._weight)
        found = by_hidden, by_weight, np.zeros(len(by_weight), np.float32)
        _pass_back(self._hidden, self._weight, self.starts, self.actions, by_score, *found)
        return tuple(map(self.tensor, found))

    def tensor(self, array: Any) -> Tensor:
        return torch.from_numpy(array).to(self._device)


@summing
def _dot(left: Floats, right: Floats) -> Any:
    total = np.float32(0)
    for unit in range(len(left)):
        total += left[unit] * right[unit]
    return total


@summing
def _add_scaled(totals: Floats, scale: Any, values: Floats) -> None:
    for unit in range(len(totals)):
        totals[unit] += scale * values[unit]


@kernel
def _score(
    hidden: Floats, weight: Floats, bias: Floats, starts: Ints, actions: Ints, scores: Floats
) -> None:
    for row in range(len(hidden)):
        for place in range(starts[row], starts[row + 1]):
            scores[place] = _dot(hidden[row], weight[actions[place]]) + bias[actions[place]]


@kernel
def _pass_back(
    hidden: Floats,
    weight: Floats,
    starts: Ints,
    actions: Ints,
    by_score: Floats,
    by_hidden: Floats,
    by_weight: Floats,
    by_bias: Floats,
) -> None:
    for row in range(len(hidden)):
        for place in range(starts[row], starts[row + 1]):
            action, slope = actions[place], by_score[place]
            _add_scaled(by_hidden[row], slope, weight[action])
            _add_scaled(by_weight[action], slope, hidden[row])
            by_bias[action] += slope

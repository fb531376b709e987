"""A network's last layer, worked out for the legal actions alone.

Outfoxed! has hundreds of actions and few are legal at once, so torch would spend most of a training
step on the others. These loops run on the CPU, whatever the network's device.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from fox_agents.trained.agent import check_outputs
from fox_envs import FoxError
from fox_envs.arrays import Floats, Ints, Masks
from fox_envs.engine.compiler import kernel, summing


def as_array(values: Any) -> Any:
    return np.ascontiguousarray(values.detach().cpu() if isinstance(values, Tensor) else values)


class LegalScores:
    """The rows lie end to end in `actions` and `scores`; row i begins at `starts[i]`."""

    def __init__(self, hidden: Tensor, weight: Tensor, bias: Tensor, masks: Any) -> None:
        self._device, self._hidden, self._weight = hidden.device, as_array(hidden), as_array(weight)
        self.rows = len(hidden)
        shape = self.rows, len(weight)
        legal = np.ones(shape, np.bool_) if masks is None else as_array(masks).reshape(shape) != 0
        count = int(np.count_nonzero(legal))
        self.starts = np.zeros(self.rows + 1, np.uint64)
        self.actions, self.scores = np.empty(count + 1, np.uint32), np.empty(count, np.float32)
        _list_legal(legal.view(np.int8), self.starts, self.actions)
        if not np.diff(self.starts).all():
            raise FoxError("a mask allows no action")
        _score(self._hidden, self._weight, as_array(bias), self.starts, self.actions, self.scores)
        check_outputs(self.scores)

    def best(self) -> tuple[Ints, Floats]:
        """Each row's highest action, and its score."""
        places = np.empty(self.rows, np.int64)
        _find_best(self.starts, self.scores, places)
        return self.actions[places].astype(np.int64), self.scores[places]

    def gradients(self, by_score: Floats) -> tuple[Tensor, ...]:
        """Of the hidden values, the weight and the bias."""
        by_hidden, by_weight = np.zeros_like(self._hidden), np.zeros_like(self._weight)
        found = by_hidden, by_weight, np.zeros(len(by_weight), np.float32)
        _pass_back(self._hidden, self._weight, self.starts, self.actions, by_score, *found)
        return tuple(map(self.tensor, found))

    def tensor(self, array: Any) -> Tensor:
        return torch.from_numpy(array).to(self._device)


@kernel
def _list_legal(masks: Masks, starts: Ints, actions: Ints) -> None:
    count = np.uint64(0)
    for row in range(len(masks)):
        for action in range(masks.shape[1]):
            # Written either way, into one spare place at worst: a branch would be mispredicted.
            actions[count] = action
            count += np.uint64(masks[row, action])
        starts[row + 1] = count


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
def _find_best(starts: Ints, scores: Floats, places: Ints) -> None:
    for row in range(len(places)):
        best = starts[row]
        for place in range(starts[row], starts[row + 1]):
            if scores[place] > scores[best]:
                best = place
        places[row] = best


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

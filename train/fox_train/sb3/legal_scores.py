"""A network's last layer, worked out for the legal actions alone.

Outfoxed! has hundreds of actions and few are legal at once, so a matrix product would spend most of
a training step on the others.
"""

from typing import Any

import numpy as np
from torch import Tensor

from fox_agents.trained.agent import check_outputs
from fox_agents.trained.legal_actions import LegalActions
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import kernel, summing


def as_array(values: Any) -> Any:
    return np.ascontiguousarray(values.detach().cpu() if isinstance(values, Tensor) else values)


def score_legal(legal: LegalActions, hidden: Floats, weight: Floats, bias: Floats) -> Floats:
    """One for each legal action, of masks that have a column for each row of `weight`."""
    scores = np.empty(legal.count, np.float32)
    hidden = hidden.reshape(legal.rows, weight.shape[1])
    _score(hidden, weight, bias, legal.starts, legal.actions, scores)
    check_outputs(scores)
    return scores


@summing
def dot(left: Floats, right: Floats) -> Any:
    total = np.float32(0)
    for unit in range(len(left)):
        total += left[unit] * right[unit]
    return total


@summing
def add_scaled(totals: Floats, scale: Any, values: Floats) -> None:
    for unit in range(len(totals)):
        totals[unit] += scale * values[unit]


@kernel
def _score(
    hidden: Floats, weight: Floats, bias: Floats, starts: Ints, actions: Ints, scores: Floats
) -> None:
    for row in range(len(hidden)):
        for place in range(starts[row], starts[row + 1]):
            scores[place] = dot(hidden[row], weight[actions[place]]) + bias[actions[place]]


@kernel
def pass_scores_back(
    hidden: Floats,
    weight: Floats,
    starts: Ints,
    actions: Ints,
    by_score: Floats,
    by_hidden: Floats,
    by_weight: Floats,
    by_bias: Floats,
) -> None:
    """Write `by_hidden`, and add to the other two."""
    for row in range(len(hidden)):
        for unit in range(hidden.shape[1]):
            by_hidden[row, unit] = 0
        for place in range(starts[row], starts[row + 1]):
            action, slope = actions[place], by_score[place]
            add_scaled(by_hidden[row], slope, weight[action])
            add_scaled(by_weight[action], slope, hidden[row])
            by_bias[action] += slope

"""TD(λ) without the luck.

A position's *error* is its target less the network's value. Targets are means over all that chance
may bring, so errors carry no luck either. Adding the later errors of a game to a target takes the
news of a win back over many steps at once, and changes nothing once the network is right.
"""

from collections.abc import Sequence

import numpy as np

from fox_agents.trained.sparse_network import SparseNetwork, chances
from fox_agents.trained.values import Lesson
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import kernel
from fox_envs.engine.records import NONE


def lambda_returns(
    lessons: Sequence[Lesson], network: SparseNetwork, td_lambda: float
) -> tuple[Ints, Floats]:
    """The inputs and targets of a rollout's steps, one after the other."""
    inputs, targets, onward = (np.concatenate(part) for part in zip(*lessons, strict=True))
    if td_lambda:
        games = len(lessons[0].inputs)
        _add_errors(targets, chances(network.logits(inputs[games:])), onward, td_lambda)
    return inputs, targets


@kernel
def _add_errors(targets: Floats, values: Floats, onward: Ints, td_lambda: float) -> None:
    """`values` has a row for the position that each step led to, but for the games' last steps."""
    games = len(targets) - len(values)
    for row in range(len(values) - 1, -1, -1):
        for output in range(targets.shape[1]):
            later = onward[row, output]
            if later != NONE:
                error = targets[row + games, later] - values[row, later]
                targets[row, output] += td_lambda * error

"""PPO's loss and its slopes, in one compiled loop."""

import math
from typing import NamedTuple

import numpy as np

from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import kernel
from fox_train.sb3.lean_buffer import LeanBuffer
from fox_train.sb3.passes import Passes


class Figures(NamedTuple):
    """Means over a minibatch, by the names that SB3 logs."""

    policy_gradient_loss: float
    value_loss: float
    entropy_loss: float
    clip_fraction: float
    approx_kl: float


class PPOLoss(NamedTuple):
    clip_range: float
    #: Infinite if values are not clipped.
    clip_range_vf: float
    ent_coef: float
    vf_coef: float
    normalize_advantage: bool

    def add_gradients(self, passes: Passes, buffer: LeanBuffer, rows: Ints) -> Figures:
        """Of one minibatch."""
        names = "values", "log_probs", "returns", "advantages"
        stored = np.array([buffer.take(name, rows) for name in names], np.float32)
        if self.normalize_advantage and len(rows) > 1:
            _standardise(stored[-1])
        totals = np.zeros(len(Figures._fields))
        for start in range(0, len(rows), passes.rows_at_once):
            part = slice(start, min(start + passes.rows_at_once, len(rows)))
            # The loop turns each output into the slope by it.
            found = np.empty((3, part.stop - start), np.float32)
            found[0], found[1], found[2] = passes.forward(buffer, rows[part])
            _differentiate(stored, start, found, totals, 1 / len(rows), *map(float, self[:4]))
            passes.backward(*found)
        return Figures(*totals.tolist())

    def total(self, figures: Figures) -> float:
        others = self.ent_coef * figures.entropy_loss + self.vf_coef * figures.value_loss
        return figures.policy_gradient_loss + others


@kernel
def _standardise(values: Floats) -> None:
    mean = squares = 0.0
    for value in values:
        mean += value
    mean /= len(values)
    for value in values:
        squares += (value - mean) ** 2
    scale = 1 / (math.sqrt(squares / (len(values) - 1)) + 1e-8)
    for at in range(len(values)):
        values[at] = (values[at] - mean) * scale


@kernel
def _differentiate(
    stored: Floats,
    start: int,
    found: Floats,
    totals: Floats,
    share: float,
    clip_range: float,
    clip_range_vf: float,
    ent_coef: float,
    vf_coef: float,
) -> None:
    for row in range(found.shape[1]):
        old_value, old_log_prob = stored[0, start + row], stored[1, start + row]
        target, advantage = stored[2, start + row], stored[3, start + row]
        change, log_ratio = found[0, row] - old_value, found[1, row] - old_log_prob
        ratio = math.exp(log_ratio)
        gain = advantage * ratio
        clipped_gain = advantage * min(max(ratio, 1 - clip_range), 1 + clip_range)
        error = old_value + min(max(change, -clip_range_vf), clip_range_vf) - target
        is_clipped = abs(ratio - 1) > clip_range

        totals[0] -= share * min(gain, clipped_gain)
        totals[1] += share * error * error
        totals[2] -= share * found[2, row]
        totals[3] += share * is_clipped
        totals[4] += share * (ratio - 1 - log_ratio)

        found[0, row] = share * vf_coef * 2 * error * (abs(change) <= clip_range_vf)
        found[1, row] = 0 if is_clipped & (clipped_gain <= gain) else -share * gain
        found[2, row] = -share * ent_coef

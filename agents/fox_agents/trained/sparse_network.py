"""A network whose first layer adds up a row for each of a few inputs that are on."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from fox_agents.trained.agent import Layer, check_outputs
from fox_agents.trained.blas import one_blas_thread
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import kernel

# So many rows of the first layer stay in the processor's cache.
_ROWS_AT_ONCE = 1024
_BLOCK = 4
_ZERO = np.float32(0)

#: It gives rows of inputs that mean the same one form.
Reordering: TypeAlias = Callable[[Ints], Ints]


class SparseNetwork:
    @one_blas_thread()
    def __init__(
        self,
        layers: Sequence[Layer],
        codes: Floats | None = None,
        reordering: Reordering | None = None,
    ) -> None:
        """With `codes`, an input stands for its code, placed in its group's part of a vector."""
        (weight, bias), *rest = layers
        rows = weight.T
        if codes is not None:
            rows = (codes @ rows.reshape(-1, codes.shape[1], len(bias))).reshape(-1, len(bias))
        self._first = np.concatenate([rows, np.zeros((1, len(bias)), np.float32)], dtype=np.float32)
        self._bias, self._rest, self._reordering = bias, rest, reordering

    def __call__(self, inputs: Ints) -> Floats:
        """The first output for each row, as a chance."""
        return chances(self.logits(inputs)[:, 0].astype(np.float64))

    def reordered(self, inputs: Ints) -> Ints:
        """As the first layer gets them."""
        return inputs if self._reordering is None else self._reordering(inputs)

    @one_blas_thread()
    @np.errstate(over="ignore", invalid="ignore")
    def logits(self, inputs: Ints) -> Floats:
        inputs = self.reordered(inputs)
        outputs = len(self._rest[-1][1] if self._rest else self._bias)
        logits, floor = np.empty((len(inputs), outputs), np.float32), 0.0 if self._rest else -np.inf
        partial = np.tile(self._bias.astype(np.float32), (-(-inputs.shape[1] // _BLOCK), 1))
        sums = np.empty((min(len(inputs), _ROWS_AT_ONCE), len(self._bias)), np.float32)
        for start in range(0, len(inputs), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            hidden: Floats = sums[: len(inputs[rows])]
            _sum_rows(self._first, inputs[rows], partial, floor, hidden)
            for weight, bias in self._rest[:-1]:
                hidden = hidden @ weight.T
                rectify(hidden, bias)
            logits[rows] = hidden @ self._rest[-1][0].T if self._rest else hidden
        if self._rest:
            _add_bias(logits, self._rest[-1][1])
        check_outputs(logits)
        return logits


def chances(logits: Floats) -> Floats:
    sigmoid: Floats = (1 + np.tanh(logits / 2)) / 2
    return sigmoid


@kernel
def rectify(hidden: Floats, bias: Floats) -> None:
    for row in range(len(hidden)):
        units = hidden[row]
        for unit in range(len(units)):
            units[unit] = max(units[unit] + bias[unit], _ZERO)


@kernel
def _add_bias(logits: Floats, bias: Floats) -> None:
    """NumPy is slow along rows as short as these."""
    for output in range(len(bias)):
        for row in range(len(logits)):
            logits[row, output] += bias[output]


@kernel
def _sum_rows(table: Floats, inputs: Ints, partial: Floats, floor: float, sums: Floats) -> None:
    """Neighbouring rows mostly start alike, so the sum before each block of inputs is kept."""
    width, last = inputs.shape[1], len(partial) - 1
    for row in range(len(inputs)):
        chosen, same = inputs[row], 0
        while row and same < last * _BLOCK and chosen[same] == inputs[row - 1, same]:
            same += 1
        for block in range(same // _BLOCK, last + 1):
            before, at = partial[block], block * _BLOCK
            total, least = (partial[block + 1], -np.inf) if block < last else (sums[row], floor)
            # A short block is filled with the table's last row, which is zeros.
            one = table[chosen[at]]
            two = table[chosen[at + 1] if at + 1 < width else -1]
            three = table[chosen[at + 2] if at + 2 < width else -1]
            four = table[chosen[at + 3] if at + 3 < width else -1]
            for unit in range(len(total)):
                summed = before[unit] + one[unit] + two[unit] + three[unit] + four[unit]
                total[unit] = max(summed, np.float32(least))

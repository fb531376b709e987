"""The quick learner's network, with its gradients written out.

Each input has a short *code*, the sum of a row for each of its traits. A group's codes are added
up, and the groups lie side by side. So what one fox teaches serves for the foxes at other places.
With a `code_size` of 0 nothing is shared: each input has a whole row of the first layer.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from fox_agents.trained.agent import Layer, check_outputs
from fox_agents.trained.sparse_network import chances, rectify
from fox_agents.trained.values import Inputs
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import kernel

_FIRST_CODE_SPREAD = 0.025
# The first output chooses the moves. The others only carry values across the rivals' turns, where
# their errors mostly cancel, so they count for less.
OTHERS_WEIGHT = 0.25


class CodedNetwork:
    def __init__(
        self, inputs: Inputs, code_size: int, hidden: tuple[int, ...], rng: Generator
    ) -> None:
        self._traits, self._groups, self._shares = inputs.traits(), inputs.groups, code_size > 0
        if not self._shares:
            self._traits, self._groups, code_size = np.arange(inputs.size)[:, None], 1, hidden[0]
        shape = self._traits.max() + 1, code_size
        self.table = _FIRST_CODE_SPREAD * rng.standard_normal(shape, np.float32)
        if self._traits.shape[1] > 1:  # an input that is seldom met is known by its shared traits
            self.table[self._traits[:, 0]] = 0
        #: Each has a row for each input, and last the bias.
        self.matrices: list[Floats] = []
        for size, units in itertools.pairwise((self._groups * code_size, *hidden, inputs.outputs)):
            self.matrices.append(rng.standard_normal((size + 1, units), np.float32) / size**0.5)
            self.matrices[-1][-1] = 0

    def codes(self) -> Floats | None:
        return self.table[self._traits.T].sum(axis=0) if self._shares else None

    def layers(self) -> list[Layer]:
        first, *rest = (Layer(matrix[:-1].copy().T, matrix[-1].copy()) for matrix in self.matrices)
        return [first if self._shares else Layer(first.weight @ self.table.T, first.bias), *rest]

    def load(self, codes: Floats | None, layers: Sequence[Layer]) -> None:
        if codes is None:
            (weight, bias), *rest = layers
            codes, layers = weight.T, [Layer(np.eye(len(bias), dtype=np.float32), bias), *rest]
        self.table[:] = 0
        self.table[self._traits[:, 0]] = codes
        for matrix, (weight, bias) in zip(self.matrices, layers, strict=True):
            matrix[:-1], matrix[-1] = weight.T, bias

    @np.errstate(over="ignore", invalid="ignore")
    def gradients(self, inputs: Ints, targets: Floats) -> tuple[list[Floats], float]:
        """Of the weighted cross-entropy, for the table and then each matrix; and the mean error."""
        coded = np.zeros((len(inputs), self._groups, self.table.shape[1]), np.float32)
        _gather(self.table, self._traits, inputs, coded)
        layers: list[Floats] = [coded.reshape(len(inputs), -1)]
        for matrix in self.matrices[:-1]:
            layers.append(layers[-1] @ matrix[:-1])
            rectify(layers[-1], matrix[-1])
        logits = layers[-1] @ self.matrices[-1][:-1] + self.matrices[-1][-1]
        check_outputs(logits)
        errors = chances(logits) - targets.astype(np.float32)

        slopes, gradients = errors * (OTHERS_WEIGHT / len(inputs)), []
        slopes[:, 0] = errors[:, 0] / len(inputs)
        for matrix, values in zip(self.matrices[::-1], layers[::-1], strict=True):
            gradients.append(np.empty_like(matrix))
            np.matmul(values.T, slopes, out=gradients[-1][:-1])
            np.matmul(np.ones(len(slopes), np.float32), slopes, out=gradients[-1][-1])
            slopes = slopes @ matrix[:-1].T
            if values is not layers[0]:
                _where_active(slopes.ravel(), values.ravel())
        gradients.append(np.zeros_like(self.table))
        _scatter(gradients[-1], self._traits, inputs, slopes.reshape(coded.shape))
        return gradients[::-1], float(np.abs(errors).mean())


@kernel
def _gather(table: Floats, traits: Ints, inputs: Ints, coded: Floats) -> None:
    for row in range(len(inputs)):
        for chosen in inputs[row]:
            group, within = divmod(np.uint32(chosen), np.uint32(len(traits)))
            code = coded[row, group]
            for trait in traits[within]:
                part = table[trait]
                for unit in range(len(code)):
                    code[unit] += part[unit]


@kernel
def _scatter(table: Floats, traits: Ints, inputs: Ints, slopes: Floats) -> None:
    for row in range(len(inputs)):
        for chosen in inputs[row]:
            group, within = divmod(np.uint32(chosen), np.uint32(len(traits)))
            slope = slopes[row, group]
            for trait in traits[within]:
                part = table[trait]
                for unit in range(len(slope)):
                    part[unit] += slope[unit]


@kernel
def _where_active(slopes: Floats, values: Floats) -> None:
    for at in range(len(slopes)):
        slopes[at] *= values[at] > 0

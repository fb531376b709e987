"""Layers of a torch network, run forward and back on NumPy views of their weights.

For networks this small, autograd's bookkeeping and fresh arrays cost as much as the products.
A layer's results lie in its own arrays, until its next call. `backward` adds to the `grad`s.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fox_agents.trained.agent import check_outputs
from fox_agents.trained.legal_actions import LegalActions
from fox_agents.trained.network import Activation
from fox_envs.arrays import Floats
from fox_envs.engine.compiler import kernel
from fox_train.sb3 import sparse_products as sparse
from fox_train.sb3.legal_scores import add_scaled, dot, pass_scores_back, score_legal

# In bytes. Machine vectors that straddle two are slower.
_CACHE_LINE = 64
_NO_FLOOR = np.float32(-np.inf)


def gradient_of(parameter: Tensor) -> Floats:
    if parameter.grad is None:
        parameter.grad = torch.zeros_like(parameter)
    return parameter.grad.numpy()


class Scratch:
    """Rows to write into, which are kept from call to call."""

    def __init__(self, width: int) -> None:
        self._rows = np.empty((0, width), np.float32)

    def __call__(self, count: int) -> Floats:
        if count > len(self._rows):
            width = self._rows.shape[1]
            size = (count + count // 8) * width
            spare = np.empty(size + _CACHE_LINE, np.float32)
            start = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
            self._rows = spare[start : start + size].reshape(-1, width)
        return self._rows[:count]


class _Linear:
    def __init__(self, linear: nn.Linear) -> None:
        self.weight, self.bias = linear.weight.detach().numpy(), linear.bias.detach().numpy()
        self.by_weight, self.by_bias = gradient_of(linear.weight), gradient_of(linear.bias)
        self._by_inputs = Scratch(linear.in_features)

    def _keep(self, inputs: Floats) -> None:
        if inputs.shape[1:] != self.weight.shape[1:]:
            raise ValueError(f"expected rows of {self.weight.shape[1]}, not {inputs.shape}")
        self._inputs = inputs


class DenseLayer(_Linear):
    """A linear layer and its activation."""

    def __init__(self, linear: nn.Linear, activation: Activation) -> None:
        super().__init__(linear)
        self._is_relu, self._scratch = activation == "relu", Scratch(linear.out_features)
        self._floor = np.float32(0) if self._is_relu else _NO_FLOOR
        self._table, self._zeros = Scratch(sparse.WIDTH), np.zeros(linear.in_features, np.float32)

    def forward(self, inputs: Floats) -> Floats:
        self._keep(inputs)
        outputs = self._outputs = self._scratch(len(inputs))
        self._density = sparse.density(inputs, len(self.bias))
        if self._density < sparse.PAYS_TO_MULTIPLY:
            table = self._table(inputs.shape[1])
            sparse.multiply(inputs, self.weight, self.bias, self._floor, table, outputs)
        else:
            _add_bias(np.matmul(inputs, self.weight.T, out=outputs), self.bias, self._floor)
        return outputs if self._is_relu else np.tanh(outputs, out=outputs)

    def backward(self, by_outputs: Floats) -> None:
        """It turns `by_outputs` into the slopes from before the activation."""
        if by_outputs.shape != self._outputs.shape:
            raise ValueError(f"expected slopes of {self._outputs.shape}, not {by_outputs.shape}")
        _undo_activation(self._outputs, self._is_relu, by_outputs, self.by_bias)
        if self._density < sparse.PAYS_TO_ADD:
            slopes = np.ascontiguousarray(by_outputs, np.float32)
            table = self._table(self._inputs.shape[1])
            sparse.add_gradient(self._inputs, slopes, table, self.by_weight)
        else:
            self.by_weight += by_outputs.T @ self._inputs

    def to_inputs(self, by_sums: Floats) -> Floats:
        """From those slopes."""
        by_inputs, weight = self._by_inputs(len(by_sums)), self.weight
        by_sums = by_sums.reshape(len(by_inputs), len(weight))
        if sparse.density(by_sums, weight.shape[1]) >= sparse.PAYS_TO_MULTIPLY:
            return np.matmul(by_sums, weight, out=by_inputs)
        table = self._table(len(weight))
        sparse.multiply(by_sums, weight.T, self._zeros, _NO_FLOOR, table, by_inputs)
        return by_inputs


class DenseLayers:
    """Linear layers, each followed by the activation."""

    def __init__(self, linears: Sequence[nn.Linear], activation: Activation = "relu") -> None:
        self._layers = [DenseLayer(linear, activation) for linear in linears]

    def forward(self, values: Floats) -> Floats:
        for layer in self._layers:
            values = layer.forward(values)
        return values

    def backward(self, slopes: Floats, to_inputs: bool = False) -> Floats:
        """With `to_inputs`, it returns the slopes of the inputs, at the cost of another product."""
        for layer in reversed(self._layers):
            layer.backward(slopes)
            if to_inputs or layer is not self._layers[0]:
                slopes = layer.to_inputs(slopes)
        return slopes


class ThinLayer(_Linear):
    """A last layer with too few outputs for a matrix product to pay."""

    def forward(self, inputs: Floats) -> Floats:
        """A new array, with a row for each output."""
        self._keep(inputs)
        outputs = np.empty((len(self.bias), len(inputs)), np.float32)
        _weigh(inputs, self.weight, self.bias, outputs)
        check_outputs(outputs)
        return outputs

    def backward(self, by_outputs: Floats) -> Floats:
        by_inputs = self._by_inputs(len(self._inputs))
        by_outputs = by_outputs.reshape(len(self.bias), len(by_inputs))
        _weigh_back(self._inputs, self.weight, by_outputs, by_inputs, self.by_weight, self.by_bias)
        return by_inputs


class LegalLayer(_Linear):
    """A last layer with an output for each action, of which it works out the legal ones."""

    def forward(self, inputs: Floats, legal: LegalActions) -> Floats:
        self._keep(inputs)
        self._legal = legal
        return score_legal(legal, inputs, self.weight, self.bias)

    def backward(self, by_score: Floats) -> Floats:
        legal, by_inputs = self._legal, self._by_inputs(len(self._inputs))
        given = self._inputs, self.weight, legal.starts, legal.actions
        pass_scores_back(
            *given, by_score.reshape(legal.count), by_inputs, self.by_weight, self.by_bias
        )
        return by_inputs


@kernel
def _add_bias(sums: Floats, bias: Floats, floor: Any) -> None:
    for row in range(len(sums)):
        for unit in range(len(bias)):
            total = sums[row, unit] + bias[unit]
            sums[row, unit] = floor if total < floor else total


@kernel
def _undo_activation(outputs: Floats, is_relu: bool, slopes: Floats, by_bias: Floats) -> None:
    one = np.float32(1)
    for row in range(len(outputs)):
        for unit in range(len(by_bias)):
            output = outputs[row, unit]
            slope = slopes[row, unit] * (
                np.float32(output > 0) if is_relu else one - output * output
            )
            slopes[row, unit] = slope
            by_bias[unit] += slope


@kernel
def _weigh(inputs: Floats, weight: Floats, bias: Floats, outputs: Floats) -> None:
    for row in range(len(inputs)):
        for output in range(len(bias)):
            outputs[output, row] = dot(inputs[row], weight[output]) + bias[output]


@kernel
def _weigh_back(
    inputs: Floats,
    weight: Floats,
    by_outputs: Floats,
    by_inputs: Floats,
    by_weight: Floats,
    by_bias: Floats,
) -> None:
    for row in range(len(inputs)):
        for unit in range(inputs.shape[1]):
            by_inputs[row, unit] = by_outputs[0, row] * weight[0, unit]
        for output in range(len(by_bias)):
            slope = by_outputs[output, row]
            if output:
                add_scaled(by_inputs[row], slope, weight[output])
            add_scaled(by_weight[output], slope, inputs[row])
            by_bias[output] += slope

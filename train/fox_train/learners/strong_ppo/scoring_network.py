"""The network that scores and values each legal move, with its gradients written out."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from fox_agents.trained.agent import Layer, NotFiniteError, check_outputs
from fox_agents.trained.move_features import MoveFeatures, Moves
from fox_agents.trained.move_scorer import OUTPUTS
from fox_agents.trained.tensors import Tensors, take_tensor
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import kernel
from fox_train.learners.soap import Soap
from fox_train.learners.strong_ppo import StrongPPORecipe
from fox_train.learners.strong_ppo.first_layers import CodedLayer, PlainLayer, random_matrix
from fox_train.sb3.layers import Scratch

# Multiples of the learning rate. A row of the table is met in few steps, and logits must grow far
# larger than values do.
_TABLE_PACE, _LOGIT_PACE = 2.5, 4.0
_WARM_UP_STEPS = 20


class ScoringNetwork:
    """Values are laid out by [unit, move], which suits narrow layers."""

    def __init__(self, features: MoveFeatures, recipe: StrongPPORecipe, rng: Generator) -> None:
        code_size, hidden = recipe.code_size, recipe.net_arch
        coded = features.coded() if code_size else None
        self.first = (
            PlainLayer(features, hidden[0], rng)
            if coded is None
            else CodedLayer(coded, code_size, hidden[0], rng)
        )
        self._middle = [random_matrix(*sizes, 1.2, rng) for sizes in itertools.pairwise(hidden)]
        self._last = random_matrix(hidden[-1], OUTPUTS, 0.01, rng)
        self._by_table, *self._by_middle, self._by_last = (
            np.zeros_like(each) for each in (self.first.table, *self._middle, self._last)
        )
        #: The last two are the logit's and the value's.
        self.weights = [*self.first.weights, *self._middle, *np.hsplit(self._last, OUTPUTS)]
        table, *matrices = self.weights
        self._optimisers = [Soap(table, self.first.has_own_axes), *map(Soap, matrices)]
        self._paces = [_TABLE_PACE, *[1.0] * (len(self.weights) - 3), _LOGIT_PACE, 1.0]
        self._updates, self._detaches_policy = np.zeros(1, np.int64), recipe.detach_policy
        self._scratch, self._slopes = [*map(Scratch, hidden)], [*map(Scratch, hidden)]

    @np.errstate(over="ignore", invalid="ignore")
    def forward(self, moves: Moves) -> Floats:
        """The moves' logits, and under them their values before the tanh."""
        table, (first, *later) = self.first.table, (each(moves.count) for each in self._scratch)
        self._moves, self._hidden = moves, [moves.first_layer(table[:-1], table[-1], first).T]
        for matrix, room in zip(self._middle, later, strict=True):
            sums = np.matmul(matrix[:-1].T, self._hidden[-1], out=room.reshape(-1, moves.count))
            _rectify(sums, matrix[-1])
            self._hidden.append(sums)
        outputs: Floats = self._last[:-1].T @ self._hidden[-1] + self._last[-1, :, None]
        outputs[0] += moves.prior
        check_outputs(outputs)
        return outputs

    @np.errstate(over="ignore", invalid="ignore")
    def backward(self, by_logit: Floats, taken: Ints, by_value: Floats) -> None:
        """Add to the gradients, from the slopes of all the logits, and of one value in each row."""
        moves, hidden = self._moves, self._hidden
        _add_gradient(self._by_last[:, :1], hidden[-1], by_logit[None])
        if self._detaches_policy:  # then only the moves that were taken go back
            moves, later = moves.only(taken), (each.take(taken, axis=1) for each in hidden[1:])
            hidden, by_outputs = [hidden[0].T.take(taken, axis=0).T, *later], by_value[None]
        else:
            by_outputs = np.stack([by_logit, np.zeros_like(by_logit)])
            by_outputs[1, taken] = by_value
        _add_gradient(self._by_last[:, 1:], hidden[-1], by_outputs[-1:])
        slopes, above = by_outputs, self._last[:-1, -len(by_outputs) :]
        for layer in range(len(hidden) - 1, 0, -1):
            room = self._slopes[layer](moves.count).reshape(-1, moves.count)
            slopes = np.matmul(above, slopes, out=room)
            _where_active(slopes.ravel(), hidden[layer].ravel())
            _add_gradient(self._by_middle[layer - 1], hidden[layer - 1], slopes)
            above = self._middle[layer - 1][:-1]
        slopes = np.matmul(slopes.T, above.T, out=self._slopes[0](moves.count))
        moves.pass_back(hidden[0].T, slopes, self._by_table)

    def zero_grad(self) -> None:
        for gradient in (self._by_table, *self._by_middle, self._by_last):
            gradient.fill(0)

    def gradients(self) -> list[Floats]:
        """In the order of `weights`."""
        first = self.first.gradients(self._by_table)
        return [*first, *self._by_middle, *np.hsplit(self._by_last, OUTPUTS)]

    @np.errstate(over="ignore", invalid="ignore")
    def step(self, rate: float, max_grad_norm: float) -> None:
        gradients, updates = self.gradients(), self._updates.item()
        norm = math.sqrt(sum(float(np.vdot(each, each)) for each in gradients))
        if not math.isfinite(norm):
            raise NotFiniteError("the gradients overflow; training has diverged")
        scale = min(max_grad_norm / (norm + 1e-6), 1)
        rate *= min((updates + 1) / _WARM_UP_STEPS, 1)
        for optimiser, gradient, pace in zip(self._optimisers, gradients, self._paces, strict=True):
            optimiser.step(scale * gradient, pace * rate, updates)
        self._updates += 1
        self.first.refresh()

    def layers(self) -> list[Layer]:
        later = (Layer(matrix[:-1].T, matrix[-1]) for matrix in (*self._middle, self._last))
        return [self.first.stored(), *later]

    def load(self, layers: Sequence[Layer]) -> None:
        self.first.load(layers[0])
        for matrix, (weight, bias) in zip((*self._middle, self._last), layers[1:], strict=True):
            matrix[:-1], matrix[-1] = weight.T, bias

    def state(self) -> Tensors:
        arrays = self._arrays() | self.first.fixed_arrays()
        return {name: array.copy() for name, array in arrays.items()}

    def restore(self, state: Tensors) -> None:
        if "loaded" in state:
            weight, bias = self.first.stored()
            self.first.load(Layer(take_tensor(state, "loaded", np.float32, weight.T.shape).T, bias))
        for name, array in self._arrays().items():
            array[:] = take_tensor(state, name, array.dtype.type, array.shape)
        self.first.refresh()

    def _arrays(self) -> Tensors:
        return {"updates": self._updates} | {
            f"{number}.{name}": array
            for number, optimiser in enumerate(self._optimisers)
            for name, array in optimiser.arrays().items()
        }


@kernel
def _rectify(sums: Floats, bias: Floats) -> None:
    for unit in range(len(sums)):
        added = bias[unit]
        for move in range(sums.shape[1]):
            sums[unit, move] = max(sums[unit, move] + added, np.float32(0))


@kernel
def _where_active(slopes: Floats, values: Floats) -> None:
    for at in range(len(slopes)):
        slopes[at] *= np.float32(values[at] > 0)


def _add_gradient(by_matrix: Floats, inputs: Floats, slopes: Floats) -> None:
    by_matrix[:-1] += inputs @ slopes.T
    by_matrix[-1] += slopes @ np.ones(slopes.shape[1], np.float32)

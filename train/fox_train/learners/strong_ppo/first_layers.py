"""Two ways to learn a move scorer's first layer. Either gives the table that the agent stores."""

import numpy as np
from numpy.random import Generator

from fox_agents.trained.agent import Layer
from fox_agents.trained.move_features import CodedFeatures, MoveFeatures
from fox_agents.trained.table_rows import add_to_rows, sum_rows
from fox_agents.trained.tensors import Tensors
from fox_envs.arrays import Floats

_FIRST_SPREAD = 0.1
# Beyond so many features, undoing their correlations would take too long.
_FEW_FEATURES = 1024


def random_matrix(inputs: int, units: int, gain: float, rng: Generator) -> Floats:
    """A row for each input, and last the bias."""
    matrix: Floats = rng.standard_normal((inputs + 1, units), np.float32) * (gain / inputs**0.5)
    matrix[-1] = 0
    return matrix


class PlainLayer:
    """Each feature has a row of its own."""

    def __init__(self, features: MoveFeatures, units: int, rng: Generator) -> None:
        self.features = features
        #: A row for each feature, and last the bias.
        self.table = _FIRST_SPREAD * rng.standard_normal((features.size + 1, units), np.float32)
        self.table[-1] = 0
        #: What is learnt. And whether the first one's rows keep their own axes in SOAP.
        self.weights = [self.table]
        self.has_own_axes = not features.overlap or features.size > _FEW_FEATURES

    def gradients(self, by_table: Floats) -> list[Floats]:
        return [by_table]

    def refresh(self) -> None:
        """The table is what is learnt."""

    def stored(self) -> Layer:
        return Layer(self.table[:-1].T, self.table[-1])

    def load(self, layer: Layer) -> None:
        self.table[:] = 0  # an earlier agent may have fewer features
        self.table[: layer.weight.shape[1]], self.table[-1] = layer.weight.T, layer.bias

    def fixed_arrays(self) -> Tensors:
        return {}


class CodedLayer:
    """A piece has a short *code*, the sum of a row for each of its traits. Each group of pieces
    turns codes into rows of the table by its own matrix. So what one piece teaches serves for those
    like it, and there are few weights for the dice to mislead.
    """

    def __init__(self, features: CodedFeatures, code_size: int, units: int, rng: Generator) -> None:
        self.features, self._shares = features, features.shares[:, None]
        self._parts = _FIRST_SPREAD * rng.standard_normal(
            (len(features.shares), code_size), np.float32
        )
        self._parts[features.traits[:, 0]] = 0  # a piece seldom met is known by its shared traits
        self._matrix = random_matrix(features.groups * code_size, units, 1.2, rng)
        self._of_group = self._matrix[:-1].reshape(features.groups, code_size, units)
        self.weights, self.has_own_axes = [self._parts, self._matrix], True
        self.table = np.empty((features.size + 1, units), np.float32)
        # A loaded table has no codes, so it stays as it is, and the codes learn what to add to it.
        self._loaded = np.zeros((features.stored_size, units), np.float32)
        self._loaded_rows: Floats | None = None
        self.refresh()

    def gradients(self, by_table: Floats) -> list[Floats]:
        by_rows, by_parts = self._by_group(by_table), np.zeros_like(self._parts)
        by_codes = (by_rows @ self._of_group.transpose(0, 2, 1)).sum(axis=0)
        add_to_rows(by_parts, self.features.traits, by_codes)
        return [self._shares * by_parts, np.vstack([*self._codes.T @ by_rows, by_table[-1]])]

    def refresh(self) -> None:
        """Work the table out again, after the weights have changed."""
        self._codes = sum_rows(self._shares * self._parts, self.features.traits)
        np.matmul(self._codes, self._of_group, out=self._by_group(self.table))
        self.table[-1] = self._matrix[-1]
        if self._loaded_rows is not None:
            self.table[:-1] += self._loaded_rows

    def stored(self) -> Layer:
        table = self._loaded.copy()
        table[self.features.stands_for[:, -1]] += np.concatenate(self._codes @ self._of_group)
        return Layer(table.T, self.table[-1])

    def load(self, layer: Layer) -> None:
        self._loaded[:], self._matrix[-1], self._parts[:] = layer.weight.T, layer.bias, 0
        self._loaded_rows = sum_rows(self._loaded, self.features.stands_for)
        self.refresh()

    def fixed_arrays(self) -> Tensors:
        """What a checkpoint holds besides the weights. `load` takes it back."""
        return {} if self._loaded_rows is None else {"loaded": self._loaded}

    def _by_group(self, table: Floats) -> Floats:
        return table[:-1].reshape(self.features.groups, -1, table.shape[1])

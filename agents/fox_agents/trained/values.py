"""A network that rates positions from a few inputs that are on."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol, Self

import numpy as np

from fox_agents.trained.agent import (
    Layer,
    TrainedAgent,
    check_outputs,
    checked_layers,
    layer_tensors,
    take_layers,
)
from fox_agents.trained.blas import one_blas_thread
from fox_agents.trained.tensors import Tensors
from fox_agents.value_policy import ValuePolicy
from fox_envs import Decisions, Rules, load_rules
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.catalog import RulesLike
from fox_envs.engine.compiler import kernel

# So many rows of the first layer stay in the processor's cache.
_ROWS_AT_ONCE = 1024
_BLOCK = 4


class Inputs(Protocol):
    size: int
    outputs: int

    def __call__(self, records: Records) -> Ints:
        """The inputs that are on, by record. No game may be over."""


class SparseNetwork:
    def __init__(self, layers: Sequence[Layer]) -> None:
        (weight, self._bias), self._rest = layers[0], layers[1:]
        self._first = np.zeros((weight.shape[1] + 1, len(weight)), np.float32)
        self._first[:-1] = weight.T

    @one_blas_thread()
    @np.errstate(over="ignore", invalid="ignore")
    def __call__(self, inputs: Ints) -> Floats:
        """The first output for each row, as a chance."""
        logits = np.empty(len(inputs))
        partial = np.tile(self._bias.astype(np.float32), (1 + -(-inputs.shape[1] // _BLOCK), 1))
        for start in range(0, len(inputs), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            hidden = np.empty((len(inputs[rows]), len(self._bias)), np.float32)
            _sum_rows(self._first, inputs[rows], partial, hidden)
            for weight, bias in self._rest:
                hidden = np.maximum(hidden, 0, out=hidden) @ weight.T
                hidden += bias
            logits[rows] = hidden[:, 0]
        check_outputs(logits)
        chances: Floats = (1 + np.tanh(logits / 2)) / 2
        return chances


class Student(Protocol):
    """A network of values while it learns."""

    def layers(self) -> list[Layer]: ...

    def rate(self, inputs: Ints) -> Floats:
        """All its outputs, as chances."""

    def fit(self, inputs: Ints, targets: Floats) -> float:
        """Take one step towards the targets, and return the mean error."""


class Practice(Protocol):
    """Games in progress, from which a `Student` gets its targets."""

    def step(self, student: Student, exploration: float) -> float:
        """Teach it every game's position, play on by one step, and return the mean error."""


class LearntValues(TrainedAgent, ValuePolicy, ABC):
    name = "values"
    thread_safe = True

    def __init__(self, rules: RulesLike, layers: Sequence[tuple[Floats, Floats]]) -> None:
        super().__init__(load_rules(rules))
        inputs = self.inputs_for(self.rules)
        self.layers = checked_layers("value", layers, inputs.size, inputs.outputs)
        self._network = SparseNetwork(self.layers)

    @staticmethod
    @abstractmethod
    def inputs_for(rules: Rules) -> Inputs: ...

    @abstractmethod
    def _values(self, decisions: Decisions) -> Floats: ...

    def action_values(self, decisions: Decisions) -> Floats:
        if decisions.rules != self.rules and not self.reads_alike(decisions.rules):
            self.check(decisions.rules)
        return self._values(decisions)

    def tensors(self) -> Tensors:
        return layer_tensors("value", self.layers)

    @classmethod
    def from_tensors(cls, rules: Rules, tensors: Tensors, options: dict[str, Any]) -> Self:
        return cls(rules, take_layers(tensors, "value"))

    def _has_same(self, rules: Rules, *keys: str) -> bool:
        then, now = self.rules.to_dict(), rules.to_dict()
        return all(then[key] == now.get(key) for key in keys)


@kernel
def _sum_rows(table: Floats, inputs: Ints, partial: Floats, sums: Floats) -> None:
    """Neighbouring rows mostly start alike, so the sum after each block of inputs is kept."""
    width = inputs.shape[1]
    for row in range(len(inputs)):
        chosen, same = inputs[row], 0
        while row and same < width and chosen[same] == inputs[row - 1, same]:
            same += 1
        for block in range(same // _BLOCK, len(partial) - 1):
            before, total, at = partial[block], partial[block + 1], block * _BLOCK
            # A short block is filled with the table's last row, which is zeros.
            one = table[chosen[at]]
            two = table[chosen[at + 1] if at + 1 < width else -1]
            three = table[chosen[at + 2] if at + 2 < width else -1]
            four = table[chosen[at + 3] if at + 3 < width else -1]
            for unit in range(len(total)):
                total[unit] = before[unit] + one[unit] + two[unit] + three[unit] + four[unit]
        total, out = partial[-1], sums[row]
        for unit in range(len(out)):
            out[unit] = total[unit]

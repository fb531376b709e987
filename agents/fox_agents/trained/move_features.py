"""Legal moves as the features that they have, and a network's first layer over those."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from fox_agents.trained.legal_actions import LegalActions
from fox_envs.arrays import Floats, Ints, Observations
from fox_envs.engine.compiler import kernel


class MoveFeatures(ABC):
    """A game's account of its moves, from observations and the fixed parts of its rules alone.

    Under `observe_rules` it reads those from the observations too, and so serves a whole list.
    """

    #: Features are numbered from 0 up to this.
    size: int
    #: How many a position has, which all of its moves share, and how many more each move has.
    widths: tuple[int, int]
    #: Added to each action's logit, so that an untrained network tries some more than others.
    prior: Floats
    #: Whatever else must be equal, for a feature to have the same number under other rules.
    numbering: tuple[int, ...] = ()
    #: Whether each observation is to be followed by a network's memory.
    needs_memory = False

    @abstractmethod
    def write(
        self, observations: Observations, legal: LegalActions, shared: Ints, own: Ints
    ) -> None:
        """Fill a row of `shared` for each observation, and of `own` for each legal action."""


class Moves(LegalActions):
    """The legal moves of some positions, with their features."""

    def __init__(self, features: MoveFeatures, observations: Observations, masks: Any) -> None:
        super().__init__(masks.reshape(len(observations), masks.shape[-1]))
        self.shared = np.zeros((self.rows, features.widths[0]), np.uint32)
        self.own = np.zeros((self.count, features.widths[1]), np.uint32)
        features.write(np.ascontiguousarray(observations), self, self.shared, self.own)
        self.prior = features.prior[self.actions[:-1]]
        if max(self.shared.max(initial=0), self.own.max(initial=0)) >= features.size:
            raise IndexError(f"{type(features).__name__} wrote a feature beyond its size")

    def first_layer(self, table: Floats, bias: Floats) -> Floats:
        """For each move, the ReLU of the bias and its features' rows of the table."""
        hidden = np.empty((self.count, len(bias)), np.float32)
        _add_rows(table, bias, self.starts, self.shared, self.own, np.empty_like(bias), hidden)
        return hidden

    def pass_back(self, hidden: Floats, by_hidden: Floats, size: int) -> tuple[Floats, Floats]:
        """The gradients of that table and bias."""
        by_table = np.zeros((size, hidden.shape[1]), np.float32)
        by_move, by_row, by_bias = np.zeros((3, hidden.shape[1]), np.float32)
        listed = self.starts, self.shared, self.own
        _pass_back(hidden, by_hidden, *listed, by_move, by_row, by_table, by_bias)
        return by_table, by_bias


@kernel
def _add_rows(
    table: Floats, bias: Floats, starts: Ints, shared: Ints, own: Ints, base: Floats, hidden: Floats
) -> None:
    for row in range(len(shared)):
        for unit in range(len(base)):
            base[unit] = bias[unit]
        for feature in shared[row]:
            for unit in range(len(base)):
                base[unit] += table[feature, unit]
        for place in range(starts[row], starts[row + 1]):
            total = hidden[place]
            for unit in range(len(base)):
                total[unit] = base[unit]
            for feature in own[place]:
                for unit in range(len(base)):
                    total[unit] += table[feature, unit]
            for unit in range(len(base)):
                total[unit] = max(total[unit], np.float32(0))


@kernel
def _pass_back(
    hidden: Floats,
    by_hidden: Floats,
    starts: Ints,
    shared: Ints,
    own: Ints,
    by_move: Floats,
    by_row: Floats,
    by_table: Floats,
    by_bias: Floats,
) -> None:
    for row in range(len(shared)):
        by_row[:] = 0
        for place in range(starts[row], starts[row + 1]):
            for unit in range(len(by_row)):
                by_move[unit] = by_hidden[place, unit] * np.float32(hidden[place, unit] > 0)
                by_row[unit] += by_move[unit]
            for feature in own[place]:
                for unit in range(len(by_row)):
                    by_table[feature, unit] += by_move[unit]
        for feature in shared[row]:
            for unit in range(len(by_row)):
                by_table[feature, unit] += by_row[unit]
        for unit in range(len(by_row)):
            by_bias[unit] += by_row[unit]

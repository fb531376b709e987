"""Legal moves as the features that they have, and a network's first layer over those."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from fox_agents.trained.legal_actions import LegalActions
from fox_agents.trained.table_rows import gather, scatter
from fox_envs.arrays import Floats, Ints, Observations
from fox_envs.engine.compiler import compiled, kernel


class MoveFeatures(ABC):
    """A game's account of its moves, from observations and the fixed parts of its rules alone.

    Under `observe_rules` it reads those from the observations too, and so serves a whole list.
    """

    #: Features are numbered from 0 up to this.
    size: int
    #: If not 0, the size before more were added. An agent of that size gives those no weight.
    earlier_size = 0
    #: How many a position has, which all of its moves share, and how many more each move has.
    widths: tuple[int, int]
    #: Added to each action's logit, so that an untrained network tries some more than others.
    prior: Floats
    #: Whatever else must be equal, for a feature to have the same number under other rules.
    numbering: tuple[int, ...] = ()
    #: Whether each observation is to be followed by a network's memory.
    needs_memory = False
    #: Whether a position's moves often have the same features. Those must have the same prior.
    has_alike_moves = False
    #: Whether many say nearly the same, so that a learner gains by undoing their correlations.
    overlap = False

    @abstractmethod
    def write(
        self, observations: Observations, legal: LegalActions, shared: Ints, own: Ints
    ) -> None:
        """Fill a row of `shared` for each observation, and of `own` for each legal action."""

    def coded(self) -> "CodedFeatures | None":
        """The same, in a form that is quicker to learn, if the game has one."""
        return None


class CodedFeatures(MoveFeatures, ABC):
    """Features in equal groups, which say the same things of different pieces."""

    groups: int
    #: For each feature of a group, some numbers: its own, then those that it shares with others.
    traits: Ints
    #: By trait: how much it counts. The fewer features have it, the less.
    shares: Floats
    #: For each feature, those of the stored agent that always come with it. The last is its alone.
    stands_for: Ints
    stored_size: int


class Moves(LegalActions):
    """The legal moves of some positions, with their features."""

    def __init__(self, features: MoveFeatures, observations: Observations, masks: Any) -> None:
        super().__init__(masks.reshape(len(observations), masks.shape[-1]))
        self.shared = np.zeros((self.rows, features.widths[0]), np.uint32)
        self.own = np.zeros((self.count, features.widths[1]), np.uint32)
        features.write(np.ascontiguousarray(observations), self, self.shared, self.own)
        self.prior = features.prior.take(self.actions[:-1])
        if max(self.shared.max(initial=0), self.own.max(initial=0)) >= features.size:
            raise IndexError(f"{type(features).__name__} wrote a feature beyond its size")

    def merge_alike(self, features: MoveFeatures) -> None:
        """Of a row's moves with the same features keep the first, as likely as all of them were."""
        slots = np.full(4 << len(features.prior).bit_length(), -1)
        counts = np.zeros(self.count, np.float32)
        _merge_alike(self.starts, self.actions, self.own, slots, counts)
        count = self.count = int(self.starts[-1])
        self.actions, self.own = self.actions[: count + 1], self.own[:count]
        self.prior = features.prior.take(self.actions[:-1]) + np.log(counts[:count])

    def only(self, places: Ints) -> Self:
        """One move in each row."""
        only = copy.copy(self)
        only.count, only.starts = self.rows, np.arange(self.rows + 1, dtype=np.uint64)
        only.own, only.prior = self.own.take(places, axis=0), self.prior.take(places)
        only.actions = self.actions.take(np.append(places, -1))
        return only

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Their rows, one after another."""
        if len(parts) == 1:
            return parts[0]
        whole = copy.copy(parts[0])
        for name in ("shared", "own", "prior"):
            setattr(whole, name, np.concatenate([getattr(part, name) for part in parts]))
        whole.rows, whole.count = len(whole.shared), len(whole.own)
        firsts = np.cumsum([0, *(part.count for part in parts)], dtype=np.uint64)
        starts = (part.starts[:-1] + first for part, first in zip(parts, firsts, strict=False))
        whole.starts = np.concatenate([*starts, firsts[-1:]])
        whole.actions = np.concatenate([*(part.actions[:-1] for part in parts), whole.actions[-1:]])
        return whole

    def part(self, start: int, rows: int) -> Self:
        """At most so many rows, from this one on."""
        part, starts = copy.copy(self), self.starts[start : start + rows + 1]
        first, end = int(starts[0]), int(starts[-1])
        part.rows, part.count, part.starts = len(starts) - 1, end - first, starts - starts[0]
        part.shared, part.actions = self.shared[start : start + rows], self.actions[first : end + 1]
        part.own, part.prior = self.own[first:end], self.prior[first:end]
        return part

    def first_layer(self, table: Floats, bias: Floats, out: Floats | None = None) -> Floats:
        """For each move, the ReLU of the bias and its features' rows of the table."""
        shape = self.count, len(bias)
        hidden = np.empty(shape, np.float32) if out is None else out.reshape(shape)
        _add_rows(table, bias, self.starts, self.shared, self.own, np.empty_like(bias), hidden)
        return hidden

    def pass_back(self, hidden: Floats, by_hidden: Floats, by_table: Floats) -> None:
        """Add to that table's gradient, whose last row is the bias's."""
        shape, by_row = (self.count, by_table.shape[1]), np.empty_like(by_table[-1])
        slopes = hidden.reshape(shape), by_hidden.reshape(shape)
        _pass_back(*slopes, self.starts, self.shared, self.own, by_row, by_table)


@kernel
def _add_rows(
    table: Floats, bias: Floats, starts: Ints, shared: Ints, own: Ints, base: Floats, hidden: Floats
) -> None:
    for row in range(len(shared)):
        gather(table, shared[row], bias, np.float32(-np.inf), base)
        for place in range(starts[row], starts[row + 1]):
            gather(table, own[place], base, np.float32(0), hidden[place])


@kernel
def _pass_back(
    hidden: Floats,
    by_hidden: Floats,
    starts: Ints,
    shared: Ints,
    own: Ints,
    by_row: Floats,
    by_table: Floats,
) -> None:
    for row in range(len(shared)):
        by_row[:] = 0
        for place in range(starts[row], starts[row + 1]):
            for unit in range(len(by_row)):
                by_hidden[place, unit] *= np.float32(hidden[place, unit] > 0)
                by_row[unit] += by_hidden[place, unit]
            scatter(by_table, own[place], by_hidden[place])
        scatter(by_table, shared[row], by_row)
        for unit in range(len(by_row)):
            by_table[-1, unit] += by_row[unit]


@kernel
def _merge_alike(starts: Ints, actions: Ints, own: Ints, slots: Ints, counts: Floats) -> None:
    """`slots` is a hash table of the places that are kept. Those of earlier rows count as free."""
    kept, start, last_slot = 0, starts[0], len(slots) - 1
    for row in range(len(starts) - 1):
        first = kept
        for place in range(start, starts[row + 1]):
            slot = 0
            for each in range(own.shape[1]):
                own[kept, each] = own[place, each]
                slot += own[place, each] * (2 * each * each + 1) * 37
            slot &= last_slot
            while slots[slot] >= first and not _are_equal(own[slots[slot]], own[kept]):
                slot = slot + 1 & last_slot
            if slots[slot] < first:
                slots[slot], actions[kept] = kept, actions[place]
                kept += 1
            counts[slots[slot]] += 1
        start, starts[row + 1] = starts[row + 1], kept


@compiled
def _are_equal(ours: Ints, theirs: Ints) -> bool:
    are_equal = True
    for each in range(len(ours)):
        are_equal &= ours[each] == theirs[each]
    return are_equal

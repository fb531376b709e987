"""From positions to the numbers of their states."""

from dataclasses import dataclass

import numpy as np

from fox_agents.solvers.graph import OPENING, Merge, merged_keys
from fox_envs import States
from fox_envs.arrays import Ints

NO_STATE = -1


@dataclass(frozen=True)
class Numbering:
    merge: Merge | None
    #: The graph's node for each key.
    nodes: dict[bytes, int]
    #: By [seat, node], or NO_STATE. A team has one seat.
    states: Ints

    def __call__(self, positions: States, seats: Ints) -> Ints:
        keys = merged_keys(positions.game, positions.records, self.merge)
        # The opening's node is no position, so it has no state.
        nodes = np.array([self.nodes.get(key, OPENING) for key in keys], np.int64)
        nodes = np.where(positions.is_over, positions.records["winners"], nodes)
        states: Ints = self.states[seats % len(self.states), nodes]
        return states

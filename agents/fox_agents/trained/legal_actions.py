"""The legal actions of a batch, listed without the others."""

from typing import Any

import numpy as np

from fox_envs import FoxError
from fox_envs.arrays import Floats, Ints, Masks
from fox_envs.engine.compiler import kernel


class LegalActions:
    """The rows lie end to end in `actions`; row i begins at `starts[i]`."""

    def __init__(self, masks: Any) -> None:
        legal = np.ascontiguousarray(masks != 0)
        self.rows, self.count = len(legal), int(np.count_nonzero(legal))
        self.starts = np.zeros(self.rows + 1, np.uint64)
        self.actions = np.empty(self.count + 1, np.uint32)
        if not _list_legal(legal.view(np.int8), self.starts, self.actions):
            raise FoxError("a mask allows no action")

    def best(self, scores: Floats) -> tuple[Ints, Floats]:
        """Each row's highest action, and its score."""
        places = np.empty(self.rows, np.int64)
        _find_best(self.starts, scores, places)
        return self.actions[places].astype(np.int64), scores[places]

    def places_of(self, actions: Ints) -> Ints:
        """Where each row's action is in the list."""
        places = np.empty(self.rows, np.int64)
        if not _locate(self.starts, self.actions, actions.reshape(self.rows), places):
            raise FoxError("an action is not in its mask")
        return places


@kernel
def _list_legal(masks: Masks, starts: Ints, actions: Ints) -> bool:
    """Whether every row has one."""
    count, all_have_one = np.uint64(0), True
    for row in range(len(masks)):
        for action in range(masks.shape[1]):
            # Written either way, into one spare place at worst: a branch would be mispredicted.
            actions[count] = action
            count += np.uint64(masks[row, action])
        starts[row + 1] = count
        all_have_one &= count > starts[row]
    return all_have_one


@kernel
def _find_best(starts: Ints, scores: Floats, places: Ints) -> None:
    for row in range(len(places)):
        best = starts[row]
        for place in range(starts[row], starts[row + 1]):
            if scores[place] > scores[best]:
                best = place
        places[row] = best


@kernel
def _locate(starts: Ints, actions: Ints, wanted: Ints, places: Ints) -> bool:
    """Whether all were found."""
    found = 0
    for row in range(len(places)):
        for place in range(starts[row], starts[row + 1]):
            if actions[place] == wanted[row]:
                places[row] = place
                found += 1
    return found == len(places)

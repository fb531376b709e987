"""The reference baseline of Outfoxed!."""

import numpy as np

from fox_envs.engine import hooks
from fox_envs.engine.bits import count, has, lowest
from fox_envs.engine.compiler import compiled, implements
from fox_envs.engine.row_tables import shared
from fox_envs.games.outfoxed.play import accusable, may_reveal, may_search
from fox_envs.games.outfoxed.records import (
    FIRST_ACCUSATION,
    MAX_DISTANCE,
    MAX_SPACES,
    REVEAL,
    SEARCH,
    OutfoxedState,
    OutfoxedTables,
    Phase,
)


@implements(hooks.baseline_action, OutfoxedTables)
def detective(tables: OutfoxedTables, state: OutfoxedState) -> int:
    """Search until one suspect is possible, reveal until they may be accused, then accuse."""
    if state.phase == Phase.MOVE:
        return tables.first_move + _towards_nearest_clue(tables, state)
    if state.phase == Phase.JUDGE:
        return tables.keep if has(state.possible, lowest(state.just_turned)) else tables.remove
    solved = count(state.possible) == 1
    if solved and state.possible & accusable(tables, state):
        return FIRST_ACCUSATION + lowest(state.possible)
    if not solved and may_search(tables, state):
        return SEARCH
    return REVEAL if may_reveal(state) else FIRST_ACCUSATION + lowest(state.face_up)


@compiled
def _towards_nearest_clue(tables: OutfoxedTables, state: OutfoxedState) -> int:
    from_hat = shared(tables).distance[state.hat[state.player]]
    target, nearest = 0, MAX_DISTANCE + 1
    for paw in range(tables.paw_spaces):
        space = tables.paw_space[paw]
        if has(state.unused, paw) and from_hat[space] < nearest:
            target, nearest = space, from_hat[space]
    if nearest <= state.paws:
        return target

    # One number ranks spaces by distance and then by number, so that the search is a plain minimum.
    from_target, paws = shared(tables).distance[target], state.paws
    best = np.int32(MAX_DISTANCE * MAX_SPACES)
    for space in range(tables.spaces):
        steps_left = from_target[space] if from_hat[space] <= paws else MAX_DISTANCE
        best = min(best, np.int32(steps_left * MAX_SPACES + space))
    return int(best) % MAX_SPACES

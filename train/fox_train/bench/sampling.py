"""Random legal actions. In Outfoxed! an accusation comes last, or games would last three steps."""

import random
from typing import Any

import numpy as np

from fox_envs.arrays import Ints, Masks
from fox_envs.engine.chance import Purpose, uniform
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.game import Game
from fox_envs.engine.lanes import MASK_CHUNK, allowed_from
from fox_envs.engine.position_kernels import pick_evenly, pick_member
from fox_envs.threads import in_pieces

# The usual length of a short mask, and the usual number of `Game.lasting_actions`.
_SHORT, _LASTING = 4, 2
_ROWS_A_THREAD = 32_768


def random_action(mask: Masks, first: int = 0) -> Any:
    # Two lookups cost much less than `any`, and are usually all that it takes.
    if first and (mask[0] or mask[first - 1] or (first > 2 and mask[:first].any())):
        mask = mask[:first]
    legal = mask.nonzero()[0]
    return legal[int(random.random() * len(legal))]


class BatchSampler:
    def __init__(self, game: Game[Any], size: int, threads: int = 1) -> None:
        self._first, self._threads = game.lasting_actions, threads
        self._actions, self._drawn = np.empty(size, np.int64), 0
        self._game_type = type(game)

    def __call__(self, masks: Masks) -> Ints:
        """A row without a legal action, whose game is over, gets 0."""
        self._drawn += len(masks)
        pick, first, drawn = _pick.direct(self._game_type), self._first, self._drawn
        if self._threads == 1:
            pick(masks, first, drawn, self._actions)
        else:
            in_pieces(
                lambda rows: pick(masks[rows], first, drawn + rows.start, self._actions[rows]),
                len(masks),
                self._threads,
                _ROWS_A_THREAD,
            )
        return self._actions


@kernel
def _pick(masks: Masks, first: int, drawn: int, actions: Ints) -> None:
    # With their lengths as constants, the loops over short masks compile to straight code.
    if masks.shape[1] == _SHORT and not first:
        _pick_short_rows(masks, drawn, actions)
    elif first == _LASTING:
        _pick_rows(masks, _LASTING, drawn, actions)
    else:
        _pick_rows(masks, min(first, MASK_CHUNK), drawn, actions)


@compiled
def _pick_short_rows(masks: Masks, drawn: int, actions: Ints) -> None:
    for row in range(len(masks)):
        luck = uniform(np.uint64(0), Purpose.POLICY, drawn + row)
        actions[row] = pick_member(max(allowed_from(masks[row], 0, _SHORT), 1), luck)


@compiled
def _pick_rows(masks: Masks, first: int, drawn: int, actions: Ints) -> None:
    for row in range(len(masks)):
        mask, luck = masks[row], uniform(np.uint64(0), Purpose.POLICY, drawn + row)
        allowed = allowed_from(mask, 0, first)
        if allowed:
            actions[row] = pick_member(allowed, luck)
        else:
            action = pick_evenly(mask, luck)
            actions[row] = action if action < len(mask) else 0

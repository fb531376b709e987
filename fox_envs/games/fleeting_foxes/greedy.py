"""The reference baseline of Fleeting Foxes."""

import statistics

import numpy as np

from fox_envs.engine import hooks
from fox_envs.engine.bits import signed
from fox_envs.engine.compiler import implements
from fox_envs.games.fleeting_foxes.records import MAX_FOXES, MAX_GAP, RaceState, RaceTables
from fox_envs.games.fleeting_foxes.rules import RaceRules

# One number ranks the foxes by these, then by gap and then by place, so the choice is a minimum.
_WRONG_KIND = (MAX_GAP + 1) * MAX_FOXES
_NOT_FREE = 2 * _WRONG_KIND


def fill_tables(rules: RaceRules, race: RaceTables) -> None:
    race.is_high[rules.fox_faces] = np.array(rules.fox_faces) > statistics.fmean(rules.fox_die)
    race.greedy_rank[:] = _NOT_FREE
    is_high, moved = np.ogrid[:2, : 1 << MAX_FOXES]
    for seat in range(rules.players):
        for place, fox in enumerate(rules.foxes_from(seat)):
            is_wrong = is_high != (rules.owner(fox) == seat)
            rank = _NOT_FREE * (moved >> fox & 1) + _WRONG_KIND * is_wrong + place
            race.greedy_rank[seat, :, :, fox] = rank


@implements(hooks.baseline_action, RaceTables)
def greedy(race: RaceTables, state: RaceState) -> int:
    """High dice go to an own fox and low dice to another's; within a kind, to the leader."""
    by_moved, best = race.greedy_rank[state.player, race.is_high[state.die]], _NOT_FREE
    # A list of rule sets keeps only the ranks before any move, which is known while compiling.
    listed = state.moved if len(by_moved) > 1 else np.uint8(0)
    for fox in range(MAX_FOXES):
        rank = signed(by_moved[listed, fox]) + MAX_FOXES * signed(state.gap[fox])
        if len(by_moved) == 1:
            rank += _NOT_FREE * (signed(state.moved) >> fox & 1)
        best = min(best, rank)
    return best % MAX_FOXES

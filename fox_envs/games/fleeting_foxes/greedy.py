"""The reference baseline of Fleeting Foxes."""

import statistics

import numpy as np

from fox_envs.engine import hooks
from fox_envs.engine.compiler import implements
from fox_envs.engine.lanes import least_of_four
from fox_envs.games.fleeting_foxes.records import MAX_FOXES, MAX_GAP, RaceState, RaceTables
from fox_envs.games.fleeting_foxes.rules import RaceRules

# One number ranks the foxes by these, then by gap and then by place, so the choice is a minimum.
_WRONG_KIND = (MAX_GAP + 1) * MAX_FOXES
_NOT_FREE = 2 * _WRONG_KIND
# By [moved, fox].
_IF_MOVED = (np.arange(1 << MAX_FOXES)[:, None] >> np.arange(MAX_FOXES) & 1).astype(np.uint16)
_IF_MOVED *= _NOT_FREE


def fill_tables(rules: RaceRules, race: RaceTables) -> None:
    race.is_high[rules.fox_faces] = np.array(rules.fox_faces) > statistics.fmean(rules.fox_die)
    race.greedy_rank[:] = _NOT_FREE
    for seat in range(rules.players):
        for place, fox in enumerate(rules.foxes_from(seat)):
            is_wrong = np.arange(2) != (rules.owner(fox) == seat)
            race.greedy_rank[seat, :, fox] = _WRONG_KIND * is_wrong + place


@implements(hooks.baseline_action, RaceTables)
def greedy(race: RaceTables, state: RaceState) -> int:
    """High dice go to an own fox and low dice to another's; within a kind, to the leader."""
    ranks = race.greedy_rank[state.player, race.is_high[state.die]]
    return least_of_four(ranks, _IF_MOVED[state.moved], state.gap, MAX_FOXES) & (MAX_FOXES - 1)

"""The reference baseline of Fleeting Foxes."""

from fox_envs.engine import hooks
from fox_envs.engine.bits import has, signed
from fox_envs.engine.compiler import implements
from fox_envs.games.fleeting_foxes.records import MAX_GAP, RaceState, RaceTables

_WRONG_KIND = MAX_GAP + 1
_NOT_FREE = 2 * _WRONG_KIND


@implements(hooks.baseline_action, RaceTables)
def greedy(race: RaceTables, state: RaceState) -> int:
    """High dice go to an own fox and low dice to another's; within a kind, to the leader."""
    wants_own = state.die > race.fox_die_mean
    best_place, best_cost = 0, _NOT_FREE
    for place in range(signed(race.foxes)):
        fox = race.fox_at_place[state.player, place]
        is_own = race.owner[fox] == state.player
        cost = signed(state.gap[fox]) + _WRONG_KIND * (is_own != wants_own)
        cost += _NOT_FREE * has(state.moved, fox)
        if cost < best_cost:
            best_place, best_cost = place, cost
    return best_place

"""The rules. Roll into a pot for as long as you dare: a 1 loses it, and holding banks it."""

import numpy as np

from fox_envs.arrays import Floats, Masks, Observations
from fox_envs.engine import hooks
from fox_envs.engine.bits import bit
from fox_envs.engine.chance import Purpose, below
from fox_envs.engine.compiler import compiled, implements
from fox_envs.engine.layout import put, put_to_move
from fox_envs.engine.records import Ending
from pig.records import FACES, HOLD, ROLL, PigState, PigTables

_ENOUGH = 20


@implements(hooks.set_up, PigTables)
def set_up(pig: PigTables, state: PigState) -> None:
    state.is_rolling, state.rolls, state.pot = False, 0, 0
    for seat in range(len(state.score)):
        state.score[seat] = 0


@implements(hooks.awaits_chance, PigTables)
def awaits_chance(pig: PigTables, state: PigState) -> bool:
    return state.is_rolling


@implements(hooks.is_legal, PigTables)
def is_legal(pig: PigTables, state: PigState, action: int) -> bool:
    return action == ROLL or state.pot > 0


@implements(hooks.write_mask, PigTables)
def write_mask(pig: PigTables, state: PigState, mask: Masks) -> None:
    for action in (ROLL, HOLD):
        mask[action] = is_legal(pig, state, action)


@implements(hooks.harmless_action, PigTables)
def harmless_action(pig: PigTables, state: PigState) -> int:
    return ROLL


@implements(hooks.apply_action, PigTables)
def roll_or_hold(pig: PigTables, state: PigState, action: int) -> None:
    state.is_rolling = action == ROLL
    if action == HOLD:
        state.score[state.player] += state.pot
        end_turn(pig, state)


@implements(hooks.write_chances, PigTables)
def write_chances(pig: PigTables, state: PigState, chances: Floats) -> None:
    for pips in range(1, FACES + 1):
        chances[pips] = 1 / FACES


@implements(hooks.deal, PigTables)
def deal(pig: PigTables, state: PigState, key: np.uint64) -> int:
    return 1 + below(key, Purpose.FIRST_OF_GAME, state.rolls, FACES)


@implements(hooks.apply_chance, PigTables)
def apply_roll(pig: PigTables, state: PigState, pips: int) -> None:
    state.is_rolling = False
    state.rolls += 1
    state.pot += pips
    if pips == 1:
        end_turn(pig, state)
    elif state.score[state.player] + state.pot >= pig.goal:
        state.score[state.player], state.pot = pig.goal, 0
        state.ending, state.winners = Ending.WIN, bit(state.player)


@compiled
def end_turn(pig: PigTables, state: PigState) -> None:
    state.pot = 0
    hooks.pass_turn(pig, state)


@implements(hooks.write_observation, PigTables)
def write_observation(pig: PigTables, state: PigState, seat: int, out: Observations) -> None:
    put_to_move(pig, state, seat, out, pig.at.to_move)
    put(out, pig.at.pot, state.pot / pig.goal)
    for place in range(pig.players):
        put(out, pig.at.scores + place, state.score[hooks.seat_after(pig, seat, place)] / pig.goal)


@implements(hooks.baseline_action, PigTables)
def steady(pig: PigTables, state: PigState) -> int:
    return HOLD if state.pot >= _ENOUGH else ROLL

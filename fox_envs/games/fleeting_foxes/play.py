"""The rules of Fleeting Foxes."""

from enum import IntEnum

import numpy as np

from fox_envs.arrays import Floats, Ints, Masks
from fox_envs.engine import hooks
from fox_envs.engine.bits import bit, count, has, lowest, signed, unsigned, without_lowest
from fox_envs.engine.chance import Purpose, below
from fox_envs.engine.compiler import compiled, implements
from fox_envs.engine.lanes import put_members
from fox_envs.engine.records import NONE, Ending
from fox_envs.games.fleeting_foxes.records import MAX_FOXES, Loss, Phase, RaceState, RaceTables


class Draw(IntEnum):
    FOX_DIE = Purpose.FIRST_OF_GAME
    HEN_DIE = Purpose.FIRST_OF_GAME + 1


@implements(hooks.set_up, RaceTables)
def set_up(race: RaceTables, state: RaceState) -> None:
    state.phase = Phase.FOX_ROLL
    state.die = 0
    state.moved = 0
    state.hen = race.hen_start
    state.last_hen_die = 0
    for fox in range(MAX_FOXES):
        state.square[fox] = 0
        state.gap[fox] = race.hen_start
        state.last_die[fox] = 0


@implements(hooks.awaits_chance, RaceTables)
def awaits_chance(race: RaceTables, state: RaceState) -> bool:
    return state.phase != Phase.GIVE_DIE


@implements(hooks.is_legal, RaceTables)
def is_legal(race: RaceTables, state: RaceState, action: int) -> bool:
    return has(race.free_places[state.player, state.moved], action)


@implements(hooks.write_mask, RaceTables)
def write_mask(race: RaceTables, state: RaceState, mask: Masks) -> None:
    free = race.free_places[state.player, state.moved]
    if race.foxes == MAX_FOXES:
        put_members(mask, 0, MAX_FOXES, free)
    else:
        put_members(mask, 0, MAX_FOXES - 1, free)


@implements(hooks.harmless_action, RaceTables)
def first_free_place(race: RaceTables, state: RaceState) -> int:
    return lowest(race.free_places[state.player, state.moved])


@implements(hooks.apply_action, RaceTables)
def give_die(race: RaceTables, state: RaceState, action: int) -> None:
    move_fox(race, state, signed(race.fox_at_place[state.player, action]), signed(state.die))


@implements(hooks.write_chances, RaceTables)
def write_chances(race: RaceTables, state: RaceState, chances: Floats) -> None:
    if state.phase == Phase.FOX_ROLL:
        for face in range(race.fox_die_size):
            chances[race.fox_die[face]] += 1 / race.fox_die_size
    else:
        for face in range(race.hen_die_size):
            chances[race.hen_die[face]] += 1 / race.hen_die_size


@implements(hooks.deal, RaceTables)
def roll(race: RaceTables, state: RaceState, key: np.uint64) -> int:
    if state.phase == Phase.HEN_ROLL:
        return signed(race.hen_die[below(key, Draw.HEN_DIE, state.turns, race.hen_die_size)])
    rolls = state.turns * MAX_FOXES + count(state.moved)
    return signed(race.fox_die[below(key, Draw.FOX_DIE, rolls, race.fox_die_size)])


@implements(hooks.apply_chance, RaceTables)
def apply_roll(race: RaceTables, state: RaceState, pips: int) -> None:
    free = signed(race.all_foxes ^ state.moved)
    if state.phase == Phase.HEN_ROLL:
        move_hen(race, state, pips)
    elif without_lowest(free) == 0:
        move_fox(race, state, lowest(free), pips)
    else:
        state.die = pips
        state.phase = Phase.GIVE_DIE


@compiled
def gap_after(race: RaceTables, square: int, gap: int, pips: int) -> int:
    """A fox's gap once it has moved by a die; 0 if it catches the hen."""
    return 0 if gap <= race.reach[square, pips] else signed(gap) - int(race.gain[square, pips])


def gaps_after(race: RaceTables, squares: Ints, gaps: Ints, pips: Ints | int) -> Ints:
    """`gap_after` over arrays, to fill tables with."""
    return np.where(gaps <= race.reach[squares, pips], 0, gaps - race.gain[squares, pips])


@compiled
def move_fox(race: RaceTables, state: RaceState, fox: int, pips: int) -> None:
    fox, pips = unsigned(fox), unsigned(pips)
    square, gap, moved = state.square[fox], state.gap[fox], state.moved | bit(fox)
    state.last_die[fox] = pips
    state.moved = moved
    state.die = 0
    state.phase = Phase.HEN_ROLL if moved == race.all_foxes else Phase.FOX_ROLL
    if gap <= race.reach[square, pips]:
        catch_hen(race, state, fox)
    else:
        state.gap[fox] = gap - race.gain[square, pips]
        state.square[fox] = race.landing[square, pips]


@compiled
def catch_hen(race: RaceTables, state: RaceState, fox: int) -> None:
    state.gap[fox] = 0
    state.square[fox] = state.hen
    if race.owner[fox] == NONE:
        state.ending = Loss.NEUTRAL_FOX
    else:
        state.ending = Ending.WIN
        state.winners = bit(race.owner[fox])


@compiled
def move_hen(race: RaceTables, state: RaceState, pips: int) -> None:
    state.hen = race.square_ahead[state.hen, pips]
    state.last_hen_die = pips
    is_lapped, length = False, np.uint8(race.length)
    for fox in range(MAX_FOXES):  # a fixed count compiles to straight code
        if fox < MAX_FOXES - 1 or race.foxes == MAX_FOXES:
            state.gap[fox] += pips
            is_lapped |= state.gap[fox] > length
    if is_lapped:
        state.ending = Loss.HEN
    else:
        state.moved = 0
        state.phase = Phase.FOX_ROLL
        hooks.pass_turn(race, state)

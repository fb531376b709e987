"""Kernels for many positions that take a user's moves. They check all before they play any."""

import numpy as np

from fox_envs.arrays import Bools, Floats, Ints, Records
from fox_envs.engine import hooks
from fox_envs.engine.bits import has
from fox_envs.engine.chance import game_key
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.position_kernels import chance_is_due
from fox_envs.engine.records import Ending, GameState, GameTables


@compiled
def write_rewards(ending: int, winners: int, rewards: Floats) -> None:
    is_paid = ending != Ending.NOT_YET and ending != Ending.TRUNCATION
    for seat in range(len(rewards)):
        won = ending == Ending.WIN and has(winners, seat)
        rewards[seat] = 2 * won - is_paid


@kernel
def pay(states: Records, rewards: Floats) -> None:
    for row in range(len(states)):
        write_rewards(states[row].ending, states[row].winners, rewards[row])


@kernel
def awaiting_chance(tables: Records, states: Records, found: Bools) -> None:
    for row in range(len(states)):
        found[row] = chance_is_due(tables[0], states[row])


@kernel
def apply_checked(tables_array: Records, states: Records, actions: Ints, chosen: Bools) -> int:
    """Returns the first row that is refused, or -1."""
    tables = tables_array[0]
    for row in range(len(states)):
        if chosen[row] and not _allows(tables, states[row], actions[row]):
            return row
    for row in range(len(states)):
        if chosen[row]:
            hooks.take_action(tables, states[row], actions[row])
    return -1


@kernel
def force_checked(
    tables_array: Records, states: Records, outcomes: Ints, chosen: Bools, odds: Floats
) -> int:
    """Returns the first row that is refused, or -1."""
    tables = tables_array[0]
    for row in range(len(states)):
        if chosen[row] and not _is_possible(tables, states[row], outcomes[row], odds):
            return row
    for row in range(len(states)):
        if chosen[row]:
            hooks.apply_chance(tables, states[row], outcomes[row])
    return -1


@kernel
def deal(tables_array: Records, states: Records, seed: np.uint64, games: Ints) -> None:
    tables = tables_array[0]
    for row in range(len(states)):
        state, key = states[row], game_key(seed, games[row])
        while chance_is_due(tables, state):
            hooks.apply_chance(tables, state, hooks.deal(tables, state, key))


@compiled
def _allows(tables: GameTables, state: GameState, action: int) -> bool:
    if action < 0 or action >= tables.action_count:
        return False
    if hooks.is_over(state) or hooks.awaits_chance(tables, state):
        return False
    return hooks.is_legal(tables, state, action)


@compiled
def _is_possible(tables: GameTables, state: GameState, outcome: int, odds: Floats) -> bool:
    if outcome < 0 or outcome >= len(odds) or not chance_is_due(tables, state):
        return False
    for each in range(len(odds)):
        odds[each] = 0.0
    hooks.write_chances(tables, state, odds)
    return bool(odds[outcome] > 0)

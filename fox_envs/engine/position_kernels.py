"""Kernels that read or change positions, for search and for policies."""

import numpy as np

from fox_envs.arrays import Bools, Floats, Ints, Masks, Observations, Records
from fox_envs.engine import hooks
from fox_envs.engine.bits import count, has, nth, signed, unsigned
from fox_envs.engine.chance import Purpose, game_key, uniform
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.lanes import MASK_CHUNK, allowed_from
from fox_envs.engine.records import Ending, GameState, GameTables
from fox_envs.engine.row_tables import Source, opened, tables_of


@compiled
def chance_is_due(tables: GameTables, state: GameState) -> bool:
    return not hooks.is_over(state) and hooks.awaits_chance(tables, state)


@compiled
def write_seat_mask(tables: GameTables, state: GameState, seat: int, mask: Masks) -> None:
    """The legal actions if this seat is to decide, and none otherwise."""
    if hooks.is_over(state) or hooks.awaits_chance(tables, state) or state.player != seat:
        for action in range(len(mask)):
            mask[action] = 0
    else:
        hooks.write_mask(tables, state, mask)


@compiled
def pick_evenly(mask: Masks, luck: float) -> int:
    """One of the actions that a mask allows, chosen by a number in [0, 1)."""
    if len(mask) <= MASK_CHUNK:
        return pick_member(allowed_from(mask, 0, len(mask)), luck)

    total = 0
    for first in range(0, len(mask), MASK_CHUNK):
        total += count(_allowed_in_chunk(mask, first))
    rank, first = int(luck * total), 0
    allowed = _allowed_in_chunk(mask, first)
    while rank >= count(allowed) and first + MASK_CHUNK < len(mask):
        rank -= count(allowed)
        first += MASK_CHUNK
        allowed = _allowed_in_chunk(mask, first)
    return first + nth(allowed, rank)


@compiled
def pick_member(members: int, luck: float) -> int:
    return nth(members, int(luck * count(members)))


@compiled
def _allowed_in_chunk(mask: Masks, first: int) -> int:
    start = first if first + MASK_CHUNK <= len(mask) else len(mask) - MASK_CHUNK
    return signed(unsigned(allowed_from(mask, start, MASK_CHUNK)) >> unsigned(first - start))


@kernel
def pick_each_evenly(masks: Masks, luck: Floats, actions: Ints) -> None:
    for row in range(len(masks)):
        actions[row] = pick_evenly(masks[row], luck[row])


@kernel
def baseline_actions(tables: Records, states: Records, actions: Ints) -> None:
    for row in range(len(states)):
        actions[row] = hooks.baseline_action(tables[0], states[row])


@kernel
def legal_masks(tables: Source, states: Records, masks: Masks) -> None:
    source = opened(tables)
    for row in range(len(states)):
        write_seat_mask(tables_of(source, row), states[row], states[row].player, masks[row])


@kernel
def observe_movers(tables: Records, states: Records, observations: Observations) -> None:
    for row in range(len(states)):
        hooks.write_observation(tables[0], states[row], states[row].player, observations[row])


@kernel
def observe(
    tables: Records, states: Records, seat: int, observation: Observations, mask: Masks
) -> None:
    hooks.write_observation(tables[0], states[0], seat, observation)
    write_seat_mask(tables[0], states[0], seat, mask)


@kernel
def start(tables: Records, states: Records) -> None:
    hooks.start_game(tables[0], states[0])


@kernel
def is_chance(tables: Records, states: Records) -> bool:
    return chance_is_due(tables[0], states[0])


@kernel
def chances(tables: Records, states: Records, probabilities: Floats) -> None:
    for row in range(len(states)):
        if chance_is_due(tables[0], states[row]):
            hooks.write_chances(tables[0], states[row], probabilities[row])


@kernel
def play(tables: Records, states: Records, moves: Ints) -> None:
    """Apply an action or a chance outcome to each, whichever is due."""
    for row in range(len(states)):
        if hooks.awaits_chance(tables[0], states[row]):
            hooks.apply_chance(tables[0], states[row], moves[row])
        else:
            hooks.take_action(tables[0], states[row], moves[row])


@kernel
def dealt_outcome(tables: Records, states: Records, key: np.uint64) -> int:
    return hooks.deal(tables[0], states[0], key)


@kernel
def played_action(tables: Records, states: Records, action: int) -> int:
    """The action itself, or what is played in its place if it is illegal."""
    is_legal = hooks.is_legal(tables[0], states[0], action)
    return action if is_legal else hooks.harmless_action(tables[0], states[0])


@compiled
def policy_luck(state: GameState, key: np.uint64) -> float:
    return uniform(key, Purpose.POLICY, state.decisions)


@kernel
def dealt_luck(states: Records, key: np.uint64) -> float:
    return policy_luck(states[0], key)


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
    """Returns the first row that is refused, before any is played, or -1."""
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
    """Returns the first row that is refused, before any is played, or -1."""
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

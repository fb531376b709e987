"""The one loop that plays games, for every environment and for evaluation."""

from enum import IntEnum

import numpy as np

from fox_envs.arrays import Floats, Ints, Masks, Observations, Records
from fox_envs.engine import hooks
from fox_envs.engine.bits import has, signed
from fox_envs.engine.chance import Purpose, below, game_key
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.position_kernels import pick_evenly, policy_luck, write_seat_mask
from fox_envs.engine.records import (
    Ending,
    Flag,
    Float64,
    GameState,
    GameTables,
    Int8,
    Int16,
    Int64,
    Key,
    Record,
    UInt8,
)

MAX_DEALS_WITHOUT_A_TURN = 1000


class Script(IntEnum):
    """Who decides for a seat."""

    PYTHON = 0
    RANDOM = 1
    BASELINE = 2


class Seating(IntEnum):
    """Which seat the caller holds, where that is not a fixed number."""

    EVERY = -1
    DRAWN = -2
    ROTATING = -3  # the game number modulo the players


class AfterEnd(IntEnum):
    WAIT = 0
    DEAL_NEXT_STEP = 1
    DEAL_AT_ONCE = 2


class Stage(IntEnum):
    FINISHED = 0
    TO_DEAL = 1
    OPENING = 2  # dealt, and the caller has not had a turn yet
    PLAYING = 3


class Pass(IntEnum):
    """What a call of `drive` does; it can do both."""

    CHECK = 1
    PLAY = 2


class Plan(Record):
    """How a batch is played."""

    seating: Int8
    own_script: Int8
    rival_script: Int8
    after_end: Int8
    strict: Flag
    skip_unplayed: Flag  # deal again when a game ends before the caller's first turn


class Slot(Record):
    """One game's place in a batch. The key is the dealer's secret, so policies never see this."""

    seed: Key
    key: Key
    next_game: Int64
    deals_without_a_turn: Int16
    seat: Int8
    stage: Int8


class StepResult(Record):
    """What a step did in one slot."""

    reward: Float64
    terminated: Flag
    truncated: Flag
    illegal: Flag
    outcome: Int8  # an `Ending`, as the caller's seat sees it
    seat: UInt8  # whose view the observation is
    final_seat: UInt8  # the same for the final observation, after DEAL_AT_ONCE
    winners: Int8  # of the game that `outcome` is about


@kernel
def drive(
    tables_array: Records,
    plan_array: Records,
    states: Records,
    slots: Records,
    results: Records,
    passes: int,
    rows: Ints,
    actions: Ints,
    for_rivals: bool,
    observations: Observations,
    masks: Masks,
    final_observations: Observations,
    waiting: Ints,
) -> int:
    """Play one action in each of `rows`, and go on until Python must decide again.

    Lists in `waiting` the rows where a rival is to decide, and returns their number; call again
    `for_rivals` with those rows. A result of -1 - i refuses `rows[i]`. If its action is the
    reason, nothing has changed. If `observations` has no rows, nothing is observed.
    """
    tables, plan = tables_array[0], plan_array[0]
    strict = plan.strict or for_rivals
    for index in range(len(rows) if passes & Pass.CHECK else 0):
        row = np.uint64(rows[index])
        if not _accepts(tables, states[row], slots[row], actions[index], strict):
            return -1 - index

    if not passes & Pass.PLAY:
        return 0

    waiting_count = 0
    for index in range(len(rows)):
        row = np.uint64(rows[index])
        state, slot, result, action = states[row], slots[row], results[row], actions[index]
        if not for_rivals:
            _clear(result)
        if not strict and slot.stage != Stage.TO_DEAL and not hooks.is_legal(tables, state, action):
            action = hooks.harmless_action(tables, state)
            result.illegal = True

        while True:
            if slot.stage == Stage.TO_DEAL:
                if slot.deals_without_a_turn == MAX_DEALS_WITHOUT_A_TURN:
                    return -1 - index
                _deal(tables, plan, state, slot)
                action = -1
            _play_on(tables, plan, state, slot, action, masks[row])
            if not hooks.is_over(state):
                result.seat = state.player
                if _is_own_turn(state, slot):
                    slot.stage = Stage.PLAYING
                    slot.deals_without_a_turn = 0
                else:
                    waiting[waiting_count] = row
                    waiting_count += 1
                break
            if slot.stage == Stage.OPENING and plan.skip_unplayed:
                slot.stage = Stage.TO_DEAL
                continue
            result.seat = slot.seat if slot.seat >= 0 else state.player
            _note_ending(plan, state, slot, result)
            if plan.after_end != AfterEnd.DEAL_AT_ONCE:
                break
            result.final_seat = result.seat
            hooks.write_observation(tables, state, signed(result.seat), final_observations[row])

    # A loop of its own lets the processor work on several rows at once.
    if len(observations):
        _observe(tables, states, results, rows, observations, masks)
    return waiting_count


@kernel
def observe_rows(
    tables: Records,
    states: Records,
    results: Records,
    rows: Ints,
    observations: Observations,
    masks: Masks,
) -> None:
    _observe(tables[0], states, results, rows, observations, masks)


@compiled
def _observe(
    tables: GameTables,
    states: Records,
    results: Records,
    rows: Ints,
    observations: Observations,
    masks: Masks,
) -> None:
    for index in range(len(rows)):
        row = np.uint64(rows[index])
        state, seat = states[row], signed(results[row].seat)
        hooks.write_observation(tables, state, seat, observations[row])
        write_seat_mask(tables, state, seat, masks[row])


@kernel
def write_policy_luck(states: Records, slots: Records, rows: Ints, luck: Floats) -> None:
    for index in range(len(rows)):
        luck[index] = policy_luck(states[rows[index]], slots[rows[index]].key)


@compiled
def _accepts(tables: GameTables, state: GameState, slot: Slot, action: int, strict: bool) -> bool:
    if slot.stage == Stage.TO_DEAL:
        return True
    if slot.stage == Stage.FINISHED or action < 0 or action >= tables.action_count:
        return False
    return not strict or hooks.is_legal(tables, state, action)


@compiled
def _clear(result: StepResult) -> None:
    result.reward = 0.0
    result.terminated = False
    result.truncated = False
    result.illegal = False
    result.outcome = Ending.NOT_YET


@compiled
def _deal(tables: GameTables, plan: Plan, state: GameState, slot: Slot) -> None:
    slot.key = game_key(slot.seed, slot.next_game)
    if plan.seating == Seating.DRAWN:
        slot.seat = below(slot.key, Purpose.SEAT, 0, tables.players)
    elif plan.seating == Seating.ROTATING:
        slot.seat = slot.next_game % tables.players
    else:
        slot.seat = plan.seating
    slot.next_game += 1
    slot.deals_without_a_turn += 1
    slot.stage = Stage.OPENING
    hooks.start_game(tables, state)


@compiled
def _is_own_turn(state: GameState, slot: Slot) -> bool:
    return slot.seat == Seating.EVERY or slot.seat == state.player


@compiled
def _play_on(
    tables: GameTables, plan: Plan, state: GameState, slot: Slot, action: int, scratch: Masks
) -> None:
    """Take `action` if there is one, then play chance and scripts until the end or Python."""
    while True:
        if action >= 0:
            hooks.take_action(tables, state, action)
        while not hooks.is_over(state) and hooks.awaits_chance(tables, state):
            hooks.apply_chance(tables, state, hooks.deal(tables, state, slot.key))
        script = plan.own_script if _is_own_turn(state, slot) else plan.rival_script
        if script == Script.PYTHON or hooks.is_over(state):
            return
        if script == Script.BASELINE:
            action = hooks.baseline_action(tables, state)
        else:
            hooks.write_mask(tables, state, scratch)
            action = pick_evenly(scratch, policy_luck(state, slot.key))


@compiled
def _note_ending(plan: Plan, state: GameState, slot: Slot, result: StepResult) -> None:
    result.outcome, result.winners = state.ending, state.winners
    if state.ending == Ending.WIN and slot.seat >= 0 and not has(state.winners, slot.seat):
        result.outcome = Ending.RIVAL
    if state.ending == Ending.TRUNCATION:
        result.truncated = True
    else:
        result.terminated = True
        result.reward = 1.0 if result.outcome == Ending.WIN else -1.0
    slot.stage = Stage.FINISHED if plan.after_end == AfterEnd.WAIT else Stage.TO_DEAL
    slot.deals_without_a_turn = 0

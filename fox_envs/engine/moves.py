"""The passes of `drive` that make a move in each of a list of rows, and then play chance."""

from typing import NamedTuple

from fox_envs.arrays import Ints, Masks, Records
from fox_envs.engine import hooks
from fox_envs.engine.bits import unsigned
from fox_envs.engine.compiler import compiled, separate
from fox_envs.engine.lanes import short_list
from fox_envs.engine.plan import Plan, Script, Slot, Stage, StepResult
from fox_envs.engine.position_kernels import pick_evenly, policy_luck
from fox_envs.engine.records import Ending, GameState
from fox_envs.engine.row_tables import Opened, tables_of


class Games(NamedTuple):
    source: Opened
    plan: Plan
    states: Records
    slots: Records
    results: Records


@separate
def play_actions(
    games: Games, rows: Ints, actions: Ints, for_rivals: bool, scripted: Ints, ended: Ints
) -> tuple[int, int]:
    """Like the other passes, returns how many rows are now in `scripted` and in `ended`."""
    source, plan, states, slots, results = games
    going, over, may_be_illegal = 0, 0, not (plan.strict or for_rivals)
    for index in range(len(rows)):
        row, action = unsigned(rows[index]), actions[index]
        tables, state, slot, result = tables_of(source, row), states[row], slots[row], results[row]
        if not for_rivals:
            _clear(result)
            if slot.stage == Stage.TO_DEAL:
                ended[unsigned(over)] = row
                over += 1
                continue
            slot.stage = Stage.PLAYING
        if may_be_illegal and not hooks.is_legal(tables, state, action):
            action = hooks.harmless_action(tables, state)
            result.illegal = True
        hooks.take_action(tables, state, unsigned(action))
        going, over = _play_chance(games, row, scripted, going, ended, over)
    return going, over


@separate
def play_scripts(
    games: Games, scripted: Ints, count: int, ended: Ints, over: int, scratch: Masks
) -> tuple[int, int]:
    """One move in each of the first `count` rows of `scripted`, which is then listed afresh."""
    source, plan, states, slots, _ = games
    going = 0
    for index in range(count):
        row = unsigned(scripted[index])
        tables, state, slot = tables_of(source, row), states[row], slots[row]
        if _script_to_move(plan, state, slot) == Script.BASELINE:
            action = hooks.baseline_action(tables, state)
        else:
            hooks.write_mask(tables, state, scratch[row])
            action = pick_evenly(scratch[row], policy_luck(state, slot.key))
        hooks.take_action(tables, state, unsigned(action))
        going, over = _play_chance(games, row, scripted, going, ended, over)
    return going, over


@separate
def play_baselines(
    games: Games, scripted: Ints, count: int, ended: Ints, over: int
) -> tuple[int, int]:
    """The same if the plan `chooses_ahead`, which lets the processor work on many rows at once."""
    source, states, going, actions = games.source, games.states, 0, short_list()
    for index in range(count):
        row = unsigned(scripted[index])
        actions[index] = hooks.baseline_action(tables_of(source, row), states[row])
    for index in range(count):
        row = unsigned(scripted[index])
        hooks.take_action(tables_of(source, row), states[row], unsigned(actions[index]))
        going, over = _play_chance(games, row, scripted, going, ended, over)
    return going, over


@separate
def play_openings(games: Games, scripted: Ints, count: int, ended: Ints) -> tuple[int, int]:
    going, over = 0, 0
    for index in range(count):
        going, over = _play_chance(games, unsigned(scripted[index]), scripted, going, ended, over)
    return going, over


@compiled
def _play_chance(
    games: Games, row: int, scripted: Ints, going: int, ended: Ints, over: int
) -> tuple[int, int]:
    """Play chance in one row, and list the row if a script is to move or the game is over."""
    source, plan, states, slots, results = games
    tables, state, slot = tables_of(source, row), states[row], slots[row]
    while not hooks.is_over(state):
        if not hooks.awaits_chance(tables, state):
            results[row].seat = state.player
            if plan.has_scripts:
                scripted[unsigned(going)] = row
                going += _script_to_move(plan, state, slot) != Script.PYTHON
            return going, over
        hooks.apply_chance(tables, state, hooks.deal(tables, state, slot.key))
    ended[unsigned(over)] = row
    return going, over + 1


@compiled
def _script_to_move(plan: Plan, state: GameState, slot: Slot) -> int:
    script: int = plan.script[unsigned(slot.seat + 1), state.player]
    return script


@compiled
def _clear(result: StepResult) -> None:
    result.reward = 0.0
    result.terminated = False
    result.truncated = False
    result.illegal = False
    result.outcome = Ending.NOT_YET

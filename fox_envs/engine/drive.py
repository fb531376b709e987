"""The one loop that plays games, for every environment and for evaluation.

It takes a block of rows through one kind of work at a time: actions, scripts, new deals and
observations. Each pass lists the rows that need another. Playing one game until it waits, and then
the next, would make the processor guess wrongly at nearly every move.
"""

from enum import IntEnum
from typing import NamedTuple

from fox_envs.arrays import Floats, Ints, Masks, Observations, Records
from fox_envs.engine import hooks
from fox_envs.engine.bits import has, signed, unsigned
from fox_envs.engine.chance import Purpose, below, game_key, lot
from fox_envs.engine.compiler import compiled, kernel, separate
from fox_envs.engine.lanes import SHORT_LIST, short_list
from fox_envs.engine.plan import AfterEnd, Plan, Script, Seating, Slot, Stage, StepResult
from fox_envs.engine.position_kernels import pick_evenly, policy_luck, write_seat_mask
from fox_envs.engine.records import Ending, GameState, GameTables
from fox_envs.engine.row_tables import Opened, Source, draw_rules, note_rules, opened, tables_of

MAX_DEALS_WITHOUT_A_TURN = 1000


class Pass(IntEnum):
    """What a call of `drive` does; it can do both."""

    CHECK = 1
    PLAY = 2


class _Games(NamedTuple):
    source: Opened
    plan: Plan
    states: Records
    slots: Records
    results: Records


@kernel
def drive(
    tables: Source,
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
    source, plan = opened(tables), plan_array[0]
    strict = plan.strict or for_rivals
    is_doubtful = passes & Pass.CHECK and (
        strict or _may_refuse(tables_of(source, 0), slots, rows, actions)
    )
    for index in range(len(rows) if is_doubtful else 0):
        row = unsigned(rows[index])
        if not _accepts(tables_of(source, row), states[row], slots[row], actions[index], strict):
            return -1 - index

    if not passes & Pass.PLAY:
        return 0

    games = _Games(source, plan, states, slots, results)
    scripted, ended = short_list(), short_list()
    waiting_count = 0
    for first in range(0, len(rows), SHORT_LIST):
        block = rows[first : first + SHORT_LIST]
        going, over = _play_actions(games, block, actions[first:], for_rivals, scripted, ended)
        while going or over:
            if going:
                going, over = _play_scripts(games, scripted, going, ended, over, masks)
                continue
            going = _deal_again(games, ended[:over], scripted, final_observations)
            if going < 0:
                return -1 - first - _place_of(-1 - going, block)
            going, over = _play_openings(games, scripted, going, ended)
        if plan.asks_rivals:
            waiting_count += _list_waiting(games, block, waiting[waiting_count:])
        if len(observations):
            _observe(source, states, results, block, observations, masks)
    return waiting_count


@kernel
def observe_rows(
    tables: Source,
    states: Records,
    results: Records,
    rows: Ints,
    observations: Observations,
    masks: Masks,
) -> None:
    _observe(opened(tables), states, results, rows, observations, masks)


@separate
def _observe(
    source: Opened,
    states: Records,
    results: Records,
    rows: Ints,
    observations: Observations,
    masks: Masks,
) -> None:
    for index in range(len(rows)):
        row = unsigned(rows[index])
        tables, state, seat = tables_of(source, row), states[row], signed(results[row].seat)
        hooks.write_observation(tables, state, seat, observations[row])
        write_seat_mask(tables, state, seat, masks[row])


@kernel
def write_policy_luck(
    states: Records, slots: Records, rows: Ints, place: int, luck: Floats, lots: Floats
) -> None:
    for index in range(len(rows)):
        key = slots[rows[index]].key
        luck[index], lots[index] = policy_luck(states[rows[index]], key), lot(key, place)


@separate
def _may_refuse(tables: GameTables, slots: Records, rows: Ints, actions: Ints) -> bool:
    """Much quicker than `_accepts` for each row, since it has no branches."""
    highest, earliest = unsigned(0), signed(Stage.PLAYING.value)
    for index in range(len(rows)):
        highest = max(highest, unsigned(actions[index]))
    for index in range(len(rows)):
        earliest = min(earliest, signed(slots[unsigned(rows[index])].stage))
    return highest >= unsigned(tables.action_count) or earliest == Stage.FINISHED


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
def _deal(source: Opened, row: int, plan: Plan, state: GameState, slot: Slot) -> None:
    slot.key = game_key(slot.seed, slot.next_game)
    draw_rules(source, row, slot.key)
    tables = tables_of(source, row)
    if plan.seating == Seating.DRAWN:
        slot.seat = below(slot.key, Purpose.SEAT, 0, tables.players)
    elif plan.seating == Seating.ROTATING:
        slot.seat = slot.next_game % tables.players
    else:
        slot.seat = plan.seating
    slot.next_game += 1
    slot.stage = Stage.OPENING
    hooks.start_game(tables, state)


@separate
def _play_actions(
    games: _Games, rows: Ints, actions: Ints, for_rivals: bool, scripted: Ints, ended: Ints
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
def _play_scripts(
    games: _Games, scripted: Ints, count: int, ended: Ints, over: int, scratch: Masks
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
def _play_openings(games: _Games, scripted: Ints, count: int, ended: Ints) -> tuple[int, int]:
    going, over = 0, 0
    for index in range(count):
        going, over = _play_chance(games, unsigned(scripted[index]), scripted, going, ended, over)
    return going, over


@compiled
def _play_chance(
    games: _Games, row: int, scripted: Ints, going: int, ended: Ints, over: int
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


@separate
def _deal_again(games: _Games, ended: Ints, dealt: Ints, final_observations: Observations) -> int:
    """Returns how many rows it has listed in `dealt`, or -1 - row for one that it gives up on."""
    source, plan, states, slots, results = games
    count = 0
    for index in range(len(ended)):
        row = unsigned(ended[index])
        tables, state, slot, result = tables_of(source, row), states[row], slots[row], results[row]
        if slot.stage == Stage.PLAYING or (slot.stage == Stage.OPENING and not plan.skip_unplayed):
            result.seat = slot.seat if slot.seat >= 0 else state.player
            _note_ending(plan, state, slot, result)
            note_rules(source, row)
            if plan.after_end != AfterEnd.DEAL_AT_ONCE:
                continue
            result.final_seat = result.seat
            hooks.write_observation(tables, state, signed(result.seat), final_observations[row])
        elif slot.stage == Stage.OPENING:
            slot.skipped_games += 1
            slot.skipped_wins += _outcome(state, slot) == Ending.WIN
            if slot.skipped_games == MAX_DEALS_WITHOUT_A_TURN:
                slot.stage = Stage.TO_DEAL
                return -1 - signed(row)
        _deal(source, row, plan, state, slot)
        dealt[count] = row
        count += 1
    return count


@compiled
def _list_waiting(games: _Games, rows: Ints, waiting: Ints) -> int:
    count = 0
    for row in rows:
        state = games.states[row]
        if not hooks.is_over(state) and state.player != games.slots[row].seat:
            waiting[count] = row
            count += 1
    return count


@compiled
def _place_of(row: int, rows: Ints) -> int:
    place = 0
    while rows[place] != row:
        place += 1
    return place


@compiled
def _outcome(state: GameState, slot: Slot) -> int:
    is_anothers = (
        state.ending == Ending.WIN and slot.seat >= 0 and not has(state.winners, slot.seat)
    )
    return Ending.RIVAL.value if is_anothers else state.ending


@compiled
def _note_ending(plan: Plan, state: GameState, slot: Slot, result: StepResult) -> None:
    result.outcome, result.winners = _outcome(state, slot), state.winners
    result.skipped_games, result.skipped_wins = slot.skipped_games, slot.skipped_wins
    if state.ending == Ending.TRUNCATION:
        result.truncated = True
    else:
        result.terminated = True
        result.reward = 1.0 if result.outcome == Ending.WIN else -1.0
    slot.stage = Stage.FINISHED if plan.after_end == AfterEnd.WAIT else Stage.TO_DEAL
    slot.skipped_games = slot.skipped_wins = 0

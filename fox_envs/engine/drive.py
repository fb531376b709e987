"""The one loop that plays games, for every environment and for evaluation.

It takes a block of rows through one kind of work at a time: actions, scripts, new deals and
observations. Each pass lists the rows that need another. Playing one game until it waits, and then
the next, would make the processor guess wrongly at nearly every move.
"""

from enum import IntEnum

from fox_envs.arrays import Floats, Ints, Masks, Observations, Records
from fox_envs.engine import hooks
from fox_envs.engine.bits import has, signed, unsigned
from fox_envs.engine.chance import Purpose, below, game_key, lot
from fox_envs.engine.compiler import compiled, kernel, separate
from fox_envs.engine.lanes import SHORT_LIST, short_list
from fox_envs.engine.moves import Games, play_actions, play_baselines, play_openings, play_scripts
from fox_envs.engine.plan import AfterEnd, Plan, Seating, Slot, Stage, StepResult
from fox_envs.engine.position_kernels import policy_luck, write_seat_mask
from fox_envs.engine.records import Ending, GameState, GameTables
from fox_envs.engine.row_tables import Opened, Source, draw_rules, note_rules, opened, tables_of

MAX_DEALS_WITHOUT_A_TURN = 1000


class Pass(IntEnum):
    """What a call of `drive` does; it can do both."""

    CHECK = 1
    PLAY = 2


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

    games = Games(source, plan, states, slots, results)
    scripted, ended = short_list(), short_list()
    waiting_count = 0
    for first in range(0, len(rows), SHORT_LIST):
        block = rows[first : first + SHORT_LIST]
        going, over = play_actions(games, block, actions[first:], for_rivals, scripted, ended)
        while going or over:
            if going and plan.chooses_ahead:
                going, over = play_baselines(games, scripted, going, ended, over)
            elif going:
                going, over = play_scripts(games, scripted, going, ended, over, masks)
            else:
                going = _deal_again(games, ended[:over], scripted, final_observations, masks)
                if going < 0:
                    return -1 - first - _place_of(-1 - going, block)
                going, over = play_openings(games, scripted, going, ended)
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
    is_doubtful, action_count = False, unsigned(tables.action_count)
    for index in range(len(rows)):
        is_doubtful |= unsigned(actions[index]) >= action_count
    for index in range(len(rows)):
        is_doubtful |= slots[unsigned(rows[index])].stage == Stage.FINISHED
    return is_doubtful


@compiled
def _accepts(tables: GameTables, state: GameState, slot: Slot, action: int, strict: bool) -> bool:
    if slot.stage == Stage.TO_DEAL:
        return True
    if slot.stage == Stage.FINISHED or action < 0 or action >= tables.action_count:
        return False
    return not strict or hooks.is_legal(tables, state, action)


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
def _deal_again(
    games: Games, ended: Ints, dealt: Ints, final_observations: Observations, scratch: Masks
) -> int:
    """Returns how many rows it has listed in `dealt`, or -1 - row for one that it gives up on."""
    source, plan, states, slots, results = games
    count, to_show, showing = 0, short_list(), 0
    for index in range(len(ended)):
        row = unsigned(ended[index])
        state, slot, result = states[row], slots[row], results[row]
        if slot.stage == Stage.PLAYING or (slot.stage == Stage.OPENING and not plan.skip_unplayed):
            result.seat = slot.seat if slot.seat >= 0 else state.player
            _note_ending(plan, state, slot, result)
            note_rules(source, row)
            if plan.after_end != AfterEnd.DEAL_AT_ONCE:
                continue
            result.final_seat = result.seat
            to_show[showing] = row
            showing += 1
        elif slot.stage == Stage.OPENING:
            slot.skipped_games += 1
            slot.skipped_wins += _outcome(state, slot) == Ending.WIN
            if slot.skipped_games == MAX_DEALS_WITHOUT_A_TURN:
                slot.stage = Stage.TO_DEAL
                return -1 - signed(row)
        dealt[count] = row
        count += 1
    _observe(source, states, results, to_show[:showing], final_observations, scratch)
    for index in range(count):
        row = unsigned(dealt[index])
        _deal(source, row, plan, states[row], slots[row])
    return count


@compiled
def _list_waiting(games: Games, rows: Ints, waiting: Ints) -> int:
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

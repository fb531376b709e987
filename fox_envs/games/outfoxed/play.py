"""The rules of Outfoxed!."""

from fox_envs.arrays import Masks
from fox_envs.engine import hooks
from fox_envs.engine.bits import bit, count, everyone, has, lowest, signed
from fox_envs.engine.compiler import compiled, implements
from fox_envs.engine.lanes import put_at_most, put_members
from fox_envs.engine.records import NONE, Ending
from fox_envs.engine.row_tables import shared
from fox_envs.games.outfoxed.records import (
    CARDS_A_REVEAL,
    FIRST_ACCUSATION,
    MAX_HATS,
    MAX_PAW_SPACES,
    MISS,
    REVEAL,
    SEARCH,
    Loss,
    OutfoxedState,
    OutfoxedTables,
    Phase,
)


@implements(hooks.set_up, OutfoxedTables)
def set_up(tables: OutfoxedTables, state: OutfoxedState) -> None:
    state.phase = Phase.OPENING_CARD
    state.paws = 0
    state.marker = NONE
    state.accused = NONE
    state.thief = NONE
    state.fox = 0
    state.thrown_for = NONE
    state.throw = MISS
    state.throw_look = 0
    state.face_up = 0
    state.face_down = everyone(tables.suspects)
    state.just_turned = 0
    state.possible = everyone(tables.suspects)
    state.answered = 0
    state.worn = 0
    state.unused = everyone(tables.paw_spaces)
    for player in range(MAX_HATS):
        state.hat[player] = tables.start
        state.found[player] = 0
    for paw in range(MAX_PAW_SPACES):
        state.marker_on[paw] = NONE


@implements(hooks.awaits_chance, OutfoxedTables)
def awaits_chance(tables: OutfoxedTables, state: OutfoxedState) -> bool:
    return state.phase > Phase.JUDGE


@compiled
def may_search(tables: OutfoxedTables, state: OutfoxedState) -> bool:
    return (state.unused != 0) & (state.answered != everyone(tables.items))


@compiled
def may_reveal(state: OutfoxedState) -> bool:
    return state.face_down != 0


@compiled
def accusable(tables: OutfoxedTables, state: OutfoxedState) -> int:
    return state.face_up | state.face_down if tables.accuse_unseen else state.face_up


@implements(hooks.is_legal, OutfoxedTables)
def is_legal(tables: OutfoxedTables, state: OutfoxedState, action: int) -> bool:
    if action >= tables.keep:
        return state.phase == Phase.JUDGE
    if action >= tables.first_move:
        steps: int = shared(tables).distance[state.hat[state.player], action - tables.first_move]
        return state.phase == Phase.MOVE and steps <= state.paws
    return state.phase == Phase.CHOOSE and has(choices(tables, state), action)


@compiled
def choices(tables: OutfoxedTables, state: OutfoxedState) -> int:
    """The actions that may start a turn, as a set."""
    throws = may_search(tables, state) * bit(SEARCH) | may_reveal(state) * bit(REVEAL)
    return throws | accusable(tables, state) << FIRST_ACCUSATION


@implements(hooks.write_mask, OutfoxedTables)
def write_mask(tables: OutfoxedTables, state: OutfoxedState, mask: Masks) -> None:
    openings = choices(tables, state) if state.phase == Phase.CHOOSE else 0
    is_moving = state.phase == Phase.MOVE
    reach = signed(state.paws) if is_moving else -1
    # When no move is legal, any row will do, and the first is the likeliest to be in the cache.
    here = state.hat[state.player] * is_moving
    put_at_most(mask, tables.first_move, tables.spaces, shared(tables).distance[here], reach)
    put_members(mask, 0, tables.first_move, openings)
    if tables.from_memory:
        mask[tables.keep] = mask[tables.remove] = state.phase == Phase.JUDGE


@implements(hooks.harmless_action, OutfoxedTables)
def harmless_action(tables: OutfoxedTables, state: OutfoxedState) -> int:
    """Stay put, keep the card, or take the first choice: an accusation only if nothing else is."""
    if state.phase == Phase.MOVE:
        here: int = state.hat[state.player]
        return tables.first_move + here
    return tables.keep if state.phase == Phase.JUDGE else lowest(choices(tables, state))


@implements(hooks.apply_action, OutfoxedTables)
def apply_action(tables: OutfoxedTables, state: OutfoxedState, action: int) -> None:
    state.marker = NONE
    state.found[state.player] = 0
    if action == SEARCH:
        state.phase = Phase.SEARCH_THROW
    elif action == REVEAL:
        state.phase = Phase.REVEAL_THROW
    elif action < tables.first_move:
        state.accused = action - FIRST_ACCUSATION
        state.phase = Phase.THIEF
    elif action < tables.keep:
        move_hat(tables, state, action - tables.first_move)
    else:
        judge_card(tables, state, action == tables.keep)


@implements(hooks.apply_chance, OutfoxedTables)
def apply_chance(tables: OutfoxedTables, state: OutfoxedState, outcome: int) -> None:
    if state.phase == Phase.SEARCH_THROW or state.phase == Phase.REVEAL_THROW:
        finish_throw(tables, state, outcome)
    elif state.phase == Phase.MARKER:
        draw_marker(tables, state, outcome)
    elif state.phase == Phase.ANSWER:
        answer_marker(tables, state, outcome == 1)
    elif state.phase == Phase.THIEF:
        unmask_thief(tables, state, outcome)
    else:
        turn_card(tables, state, outcome)


@compiled
def finish_throw(tables: OutfoxedTables, state: OutfoxedState, outcome: int) -> None:
    state.thrown_for = SEARCH if state.phase == Phase.SEARCH_THROW else REVEAL
    state.throw = outcome
    look = state.face_down + 7919 * state.decisions + 613 * signed(state.hat[state.player])
    state.throw_look = look & 0x7FFF
    if outcome == MISS:
        move_fox(tables, state)
    elif state.phase == Phase.SEARCH_THROW:
        state.paws = outcome
        state.phase = Phase.MOVE
    else:
        state.phase = Phase.CARD


@compiled
def move_fox(tables: OutfoxedTables, state: OutfoxedState) -> None:
    state.fox = min(state.fox + tables.fox_steps, tables.track_length)
    if state.fox == tables.track_length:
        state.ending = Loss.ESCAPE
    else:
        end_turn(tables, state)


@compiled
def move_hat(tables: OutfoxedTables, state: OutfoxedState, space: int) -> None:
    state.hat[state.player] = space
    state.paws = 0
    paw = shared(tables).paw_at[space]
    if paw != NONE and has(state.unused, paw):
        state.phase = Phase.MARKER
    else:
        end_turn(tables, state)


@compiled
def draw_marker(tables: OutfoxedTables, state: OutfoxedState, item: int) -> None:
    paw = shared(tables).paw_at[state.hat[state.player]]
    state.unused &= ~bit(paw)
    state.marker_on[paw] = item
    state.marker = item
    state.phase = Phase.ANSWER


@compiled
def answer_marker(tables: OutfoxedTables, state: OutfoxedState, worn: bool) -> None:
    item = state.marker
    fitting = tables.wearers[item] if worn else ~tables.wearers[item]
    state.answered |= bit(item)
    state.worn |= bit(item) * worn
    state.possible &= fitting
    state.face_up &= fitting
    if not tables.from_memory:
        state.marker = NONE
    elif state.apart:
        state.found[state.player] = item + 1
    count_cards(tables, state)


@compiled
def turn_card(tables: OutfoxedTables, state: OutfoxedState, suspect: int) -> None:
    state.face_down &= ~bit(suspect)
    state.face_up |= bit(suspect)
    state.just_turned |= bit(suspect)
    if count(state.just_turned) < CARDS_A_REVEAL and state.face_down != 0:
        return
    if state.phase == Phase.OPENING_CARD:
        state.just_turned = 0
        state.phase = Phase.CHOOSE
    elif tables.from_memory:
        state.phase = Phase.JUDGE
    else:
        state.just_turned = 0
        state.face_up &= state.possible
        count_cards(tables, state)


@compiled
def judge_card(tables: OutfoxedTables, state: OutfoxedState, keep: bool) -> None:
    card = bit(lowest(state.just_turned))
    state.just_turned &= ~card
    if not keep:
        state.face_up &= ~card
    if state.just_turned == 0:
        count_cards(tables, state)


@compiled
def count_cards(tables: OutfoxedTables, state: OutfoxedState) -> None:
    cards_left = count(state.face_up | state.face_down)
    if cards_left == 0:
        state.ending = Loss.NO_CARD_LEFT
    elif cards_left == 1:
        state.phase = Phase.THIEF
    else:
        end_turn(tables, state)


@compiled
def unmask_thief(tables: OutfoxedTables, state: OutfoxedState, thief: int) -> None:
    state.thief = thief
    named = lowest(state.face_up | state.face_down) if state.accused == NONE else state.accused
    if named == thief:
        state.ending = Ending.WIN
        state.winners = everyone(tables.players)
    elif state.accused == NONE:
        state.ending = Loss.WRONG_LAST_CARD
    else:
        state.ending = Loss.WRONG_ACCUSATION


@compiled
def end_turn(tables: OutfoxedTables, state: OutfoxedState) -> None:
    state.phase = Phase.CHOOSE
    hooks.pass_turn(tables, state)

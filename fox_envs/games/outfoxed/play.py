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
    CaseState,
    CaseTables,
    Loss,
    Phase,
)


@implements(hooks.set_up, CaseTables)
def set_up(case: CaseTables, state: CaseState) -> None:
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
    state.face_down = everyone(case.suspects)
    state.just_turned = 0
    state.possible = everyone(case.suspects)
    state.answered = 0
    state.worn = 0
    state.unused = everyone(case.paw_spaces)
    for player in range(MAX_HATS):
        state.hat[player] = case.start
        state.found[player] = 0
    for paw in range(MAX_PAW_SPACES):
        state.marker_on[paw] = NONE


@implements(hooks.awaits_chance, CaseTables)
def awaits_chance(case: CaseTables, state: CaseState) -> bool:
    return state.phase > Phase.JUDGE


@compiled
def may_search(case: CaseTables, state: CaseState) -> bool:
    return (state.unused != 0) & (state.answered != everyone(case.items))


@compiled
def may_reveal(state: CaseState) -> bool:
    return state.face_down != 0


@compiled
def accusable(case: CaseTables, state: CaseState) -> int:
    return state.face_up | state.face_down if case.accuse_unseen else state.face_up


@implements(hooks.is_legal, CaseTables)
def is_legal(case: CaseTables, state: CaseState, action: int) -> bool:
    if action >= case.keep:
        return state.phase == Phase.JUDGE
    if action >= case.first_move:
        steps: int = shared(case).distance[state.hat[state.player], action - case.first_move]
        return state.phase == Phase.MOVE and steps <= state.paws
    return state.phase == Phase.CHOOSE and has(choices(case, state), action)


@compiled
def choices(case: CaseTables, state: CaseState) -> int:
    """The actions that may start a turn, as a set."""
    searching = may_search(case, state) * bit(SEARCH)
    return searching | may_reveal(state) * bit(REVEAL) | accusable(case, state) << FIRST_ACCUSATION


@implements(hooks.write_mask, CaseTables)
def write_mask(case: CaseTables, state: CaseState, mask: Masks) -> None:
    openings = choices(case, state) if state.phase == Phase.CHOOSE else 0
    is_moving = state.phase == Phase.MOVE
    reach = signed(state.paws) if is_moving else -1
    # When no move is legal, any row will do, and the first is the likeliest to be in the cache.
    here = state.hat[state.player] * is_moving
    put_at_most(mask, case.first_move, case.spaces, shared(case).distance[here], reach)
    put_members(mask, 0, case.first_move, openings)
    if case.from_memory:
        mask[case.keep] = mask[case.remove] = state.phase == Phase.JUDGE


@implements(hooks.harmless_action, CaseTables)
def harmless_action(case: CaseTables, state: CaseState) -> int:
    """Stay put, keep the card, or take the first choice: an accusation only if nothing else is."""
    if state.phase == Phase.MOVE:
        here: int = state.hat[state.player]
        return case.first_move + here
    return case.keep if state.phase == Phase.JUDGE else lowest(choices(case, state))


@implements(hooks.apply_action, CaseTables)
def apply_action(case: CaseTables, state: CaseState, action: int) -> None:
    state.marker = NONE
    state.found[state.player] = 0
    if action == SEARCH:
        state.phase = Phase.SEARCH_THROW
    elif action == REVEAL:
        state.phase = Phase.REVEAL_THROW
    elif action < case.first_move:
        state.accused = action - FIRST_ACCUSATION
        state.phase = Phase.THIEF
    elif action < case.keep:
        move_hat(case, state, action - case.first_move)
    else:
        judge_card(case, state, action == case.keep)


@implements(hooks.apply_chance, CaseTables)
def apply_chance(case: CaseTables, state: CaseState, outcome: int) -> None:
    if state.phase == Phase.SEARCH_THROW or state.phase == Phase.REVEAL_THROW:
        finish_throw(case, state, outcome)
    elif state.phase == Phase.MARKER:
        draw_marker(case, state, outcome)
    elif state.phase == Phase.ANSWER:
        answer_marker(case, state, outcome == 1)
    elif state.phase == Phase.THIEF:
        unmask_thief(case, state, outcome)
    else:
        turn_card(case, state, outcome)


@compiled
def finish_throw(case: CaseTables, state: CaseState, outcome: int) -> None:
    state.thrown_for = SEARCH if state.phase == Phase.SEARCH_THROW else REVEAL
    state.throw = outcome
    look = state.face_down + 7919 * state.decisions + 613 * signed(state.hat[state.player])
    state.throw_look = look & 0x7FFF
    if outcome == MISS:
        move_fox(case, state)
    elif state.phase == Phase.SEARCH_THROW:
        state.paws = outcome
        state.phase = Phase.MOVE
    else:
        state.phase = Phase.CARD


@compiled
def move_fox(case: CaseTables, state: CaseState) -> None:
    state.fox = min(state.fox + case.fox_steps, case.track_length)
    if state.fox == case.track_length:
        state.ending = Loss.ESCAPE
    else:
        end_turn(case, state)


@compiled
def move_hat(case: CaseTables, state: CaseState, space: int) -> None:
    state.hat[state.player] = space
    state.paws = 0
    paw = shared(case).paw_at[space]
    if paw != NONE and has(state.unused, paw):
        state.phase = Phase.MARKER
    else:
        end_turn(case, state)


@compiled
def draw_marker(case: CaseTables, state: CaseState, item: int) -> None:
    paw = shared(case).paw_at[state.hat[state.player]]
    state.unused &= ~bit(paw)
    state.marker_on[paw] = item
    state.marker = item
    state.phase = Phase.ANSWER


@compiled
def answer_marker(case: CaseTables, state: CaseState, worn: bool) -> None:
    item = state.marker
    fitting = case.wearers[item] if worn else ~case.wearers[item]
    state.answered |= bit(item)
    state.worn |= bit(item) * worn
    state.possible &= fitting
    state.face_up &= fitting
    if not case.from_memory:
        state.marker = NONE
    elif state.apart:
        state.found[state.player] = item + 1
    count_cards(case, state)


@compiled
def turn_card(case: CaseTables, state: CaseState, suspect: int) -> None:
    state.face_down &= ~bit(suspect)
    state.face_up |= bit(suspect)
    state.just_turned |= bit(suspect)
    if count(state.just_turned) < CARDS_A_REVEAL and state.face_down != 0:
        return
    if state.phase == Phase.OPENING_CARD:
        state.just_turned = 0
        state.phase = Phase.CHOOSE
    elif case.from_memory:
        state.phase = Phase.JUDGE
    else:
        state.just_turned = 0
        state.face_up &= state.possible
        count_cards(case, state)


@compiled
def judge_card(case: CaseTables, state: CaseState, keep: bool) -> None:
    card = bit(lowest(state.just_turned))
    state.just_turned &= ~card
    if not keep:
        state.face_up &= ~card
    if state.just_turned == 0:
        count_cards(case, state)


@compiled
def count_cards(case: CaseTables, state: CaseState) -> None:
    cards_left = count(state.face_up | state.face_down)
    if cards_left == 0:
        state.ending = Loss.NO_CARD_LEFT
    elif cards_left == 1:
        state.phase = Phase.THIEF
    else:
        end_turn(case, state)


@compiled
def unmask_thief(case: CaseTables, state: CaseState, thief: int) -> None:
    state.thief = thief
    named = lowest(state.face_up | state.face_down) if state.accused == NONE else state.accused
    if named == thief:
        state.ending = Ending.WIN
        state.winners = everyone(case.players)
    elif state.accused == NONE:
        state.ending = Loss.WRONG_LAST_CARD
    else:
        state.ending = Loss.WRONG_ACCUSATION


@compiled
def end_turn(case: CaseTables, state: CaseState) -> None:
    state.phase = Phase.CHOOSE
    hooks.pass_turn(case, state)

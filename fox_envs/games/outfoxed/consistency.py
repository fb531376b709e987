"""Whether a record that was read from outside is a position of Outfoxed!."""

from fox_envs.engine.records import NONE, Ending
from fox_envs.games.outfoxed.records import (
    CARDS_A_REVEAL,
    REVEAL,
    SEARCH,
    OutfoxedState,
    OutfoxedTables,
    Phase,
)
from fox_envs.games.outfoxed.view import members


def is_consistent(tables: OutfoxedTables, state: OutfoxedState) -> bool:
    if not all(check(tables, state) for check in (_in_range, _fits_answers, _fits_dice)):
        return False
    return state.ending != Ending.NOT_YET or _can_go_on(tables, state)


def _in_range(tables: OutfoxedTables, state: OutfoxedState) -> bool:
    suspect_sets = (state.face_up, state.face_down, state.just_turned, state.possible)
    return (
        0 <= state.phase < len(Phase)
        and 0 <= state.paws <= tables.most_paws
        and 0 <= state.fox <= tables.track_length
        and all(0 <= space < tables.spaces for space in state.hat)
        and all(NONE <= item < tables.items for item in (state.marker, *state.marker_on))
        and all(0 <= item <= tables.items * state.apart for item in state.found)
        and (tables.from_memory or not state.apart)
        and all(NONE <= suspect < tables.suspects for suspect in (state.accused, state.thief))
        and all(0 <= cards < 1 << int(tables.suspects) for cards in suspect_sets)
        and all(0 <= items < 1 << int(tables.items) for items in (state.answered, state.worn))
        and 0 <= state.unused < 1 << int(tables.paw_spaces)
    )


def _fits_dice(tables: OutfoxedTables, state: OutfoxedState) -> bool:
    chances = {
        NONE: [1.0],
        SEARCH: tables.search_chance.tolist(),
        REVEAL: [1 - tables.reveal_chance, tables.reveal_chance],
    }.get(int(state.thrown_for), [])
    return bool(0 <= state.throw < len(chances) and chances[state.throw] > 0)


def _fits_answers(tables: OutfoxedTables, state: OutfoxedState) -> bool:
    fitting = [
        suspect
        for suspect in range(tables.suspects)
        if tables.outfit[suspect] & state.answered == state.worn
    ]
    return (
        bool(fitting)
        and fitting == members(state.possible)
        and not state.face_up & state.face_down
        and not state.just_turned & ~state.face_up
    )


def _can_go_on(tables: OutfoxedTables, state: OutfoxedState) -> bool:
    cards, turned = len(members(state.face_up | state.face_down)), len(members(state.just_turned))
    may_search = state.unused != 0 and len(members(state.answered)) < tables.items
    paw = tables.paw_at[state.hat[state.player]]
    may_turn = state.face_down != 0 and turned < CARDS_A_REVEAL
    needs = {
        Phase.CHOOSE: cards >= 2,
        Phase.MOVE: cards >= 2 and may_search and state.paws > 0,
        Phase.JUDGE: tables.from_memory and 1 <= turned <= CARDS_A_REVEAL,
        Phase.OPENING_CARD: cards >= 2 and may_turn,
        Phase.SEARCH_THROW: cards >= 2 and may_search,
        Phase.REVEAL_THROW: cards >= 2 and may_turn,
        Phase.MARKER: may_search and paw in members(state.unused),
        Phase.ANSWER: state.marker != NONE and state.marker not in members(state.answered),
        Phase.CARD: may_turn,
        Phase.THIEF: cards == 1 or state.accused != NONE,
    }
    turning = state.phase in (Phase.JUDGE, Phase.OPENING_CARD, Phase.CARD)
    return bool(
        needs[Phase(state.phase)]
        and state.fox < tables.track_length
        and state.thief == NONE
        and (turning or not turned)
        and (state.accused == NONE or state.phase == Phase.THIEF)
    )

"""What a seat sees of an Outfoxed! table."""

import numpy as np

from fox_envs.arrays import Observations
from fox_envs.engine import hooks
from fox_envs.engine.bits import bit, count, lowest, signed
from fox_envs.engine.compiler import compiled, implements
from fox_envs.engine.lanes import put_chosen, put_members
from fox_envs.engine.layout import Field, put, put_to_move, to_move_field
from fox_envs.engine.records import NONE
from fox_envs.games.outfoxed.board import Board
from fox_envs.games.outfoxed.play import accusable, may_search
from fox_envs.games.outfoxed.records import MAX_PAWS, CaseState, CaseTables, Phase
from fox_envs.games.outfoxed.rules import OutfoxedRules

_DECISION_PHASES = Phase.JUDGE + 1


def fields(rules: OutfoxedRules, board: Board) -> list[Field]:
    hats, paws = rules.players, len(board.paw_spaces)
    suspects, items = len(rules.suspects), len(rules.items)
    when = " since the last action" if rules.from_memory else ""
    deductions = [
        Field("possible", suspects, "Each suspect: no answer contradicts them"),
        Field("possible_share", 1, "The share of suspects who are possible"),
        Field("guess_chance", 1, "The chance that the best accusation now is right"),
        Field("sure", 1, "Exactly one suspect is possible"),
    ]
    memory_aids = [
        Field("markers", items, "Each item: its marker lies on the board"),
        Field("judging", suspects, "Each suspect: to be kept or removed now"),
        Field("judging_next", suspects, "Each suspect: to be kept or removed after that"),
        Field("judged_wears", items, "Each item: the suspect to judge now wears it"),
    ]
    return [
        to_move_field(hats),
        Field("phase", _DECISION_PHASES, "The decision due: start a turn, move, or keep or remove"),
        Field("paws", 1, "The paws to move by, over the most possible"),
        Field("clue_in_reach", 1, "They reach an unused paw space"),
        Field("fox", 1, "How far the fox has gone, over `track_length`"),
        Field("last_chance", 1, "The next miss lets the fox escape"),
        Field("face_up", suspects, "Each suspect: face up and still in the game"),
        Field("face_down", suspects, "Each suspect: not yet turned up"),
        Field("face_down_share", 1, "The share of cards that are face down"),
        Field("worn", items, f"Each item: answered with yes{when}"),
        Field("not_worn", items, f"Each item: answered with no{when}"),
        *(memory_aids if rules.from_memory else deductions),
        Field("unused", paws, "Each paw space: still unused"),
        Field("hat_row", hats, "Each hat, this seat's first: its row, over the board's height"),
        Field("hat_column", hats, "Each hat: its column, over the board's width"),
        Field("clue_chance", hats, "Each hat: the chance that one search reaches a clue"),
        Field("closeness", hats * paws, "Each hat and paw space: 4 / (4 + steps), or 0 if used"),
    ]


def fill_tables(board: Board, case: CaseTables) -> None:
    """Work out all that depends on one hat's space alone. The rules are already filled."""
    spaces, paws = len(board.spaces), len(board.paw_spaces)
    rows, columns = np.array([squares[0] for squares in board.spaces]).T
    case.row[:spaces] = rows / board.height
    case.column[:spaces] = columns / board.width
    steps = board.distances[:, board.paw_spaces]
    within = steps[:, None, :] <= np.arange(MAX_PAWS + 1)[:, None]
    case.within[:spaces] = within @ (1 << np.arange(paws))
    case.closeness[:spaces, :paws] = 4 / (4.0 + steps)
    case.fewest_paws = 1 + int(np.argmax(case.search_chance[1:] > 0))
    case.reach_chance[1:-1] = np.cumsum(case.search_chance[:0:-1])[::-1]


@implements(hooks.write_observation, CaseTables)
def write_observation(case: CaseTables, state: CaseState, seat: int, out: Observations) -> None:
    at, suspects = case.at, case.suspects
    put_to_move(case, state, seat, out, at.to_move)
    put_members(out, at.phase, _DECISION_PHASES, 0 if hooks.is_over(state) else bit(state.phase))
    put(out, at.paws, state.paws / max(signed(case.most_paws), 1))
    put(out, at.fox, state.fox / case.track_length)
    put(out, at.last_chance, state.fox + case.fox_steps >= case.track_length)
    put_members(out, at.face_up, suspects, state.face_up)
    put_members(out, at.face_down, suspects, state.face_down)
    put(out, at.face_down_share, count(state.face_down) / suspects)

    shown = state.answered
    if case.from_memory:
        shown &= 0 if state.marker == NONE else bit(state.marker)
        _put_memory_aids(case, state, out)
    else:
        _put_deductions(case, state, out)
    put_members(out, at.worn, case.items, shown & state.worn)
    put_members(out, at.not_worn, case.items, shown & ~state.worn)
    _put_hats(case, state, seat, out)


@compiled
def _put_deductions(case: CaseTables, state: CaseState, out: Observations) -> None:
    at, possible = case.at, count(state.possible)
    put_members(out, at.possible, case.suspects, state.possible)
    put(out, at.possible_share, possible / case.suspects)
    put(out, at.guess_chance, (state.possible & accusable(case, state) != 0) / possible)
    put(out, at.sure, possible == 1)


@compiled
def _put_memory_aids(case: CaseTables, state: CaseState, out: Observations) -> None:
    at, now, wears = case.at, 0, 0
    if state.just_turned != 0:
        now, wears = bit(lowest(state.just_turned)), case.outfit[lowest(state.just_turned)]
    put_members(out, at.markers, case.items, state.answered)
    put_members(out, at.judging, case.suspects, now)
    put_members(out, at.judging_next, case.suspects, state.just_turned & ~now)
    put_members(out, at.judged_wears, case.items, wears)


@compiled
def _put_hats(case: CaseTables, state: CaseState, seat: int, out: Observations) -> None:
    at, paws, unused = case.at, case.paw_spaces, state.unused
    fewest_paws, most_paws = signed(case.fewest_paws), signed(case.most_paws)
    clues = unused if may_search(case, state) else 0  # a deck can have fewer markers than spaces
    in_reach = case.within[state.hat[state.player], state.paws] & clues != 0
    put(out, at.clue_in_reach, in_reach & (state.phase == Phase.MOVE))
    put_members(out, at.unused, paws, unused)
    for place in range(signed(case.players)):
        space = state.hat[hooks.seat_after(case, seat, place)]
        paws_needed = fewest_paws
        for steps in range(fewest_paws, most_paws + 1):
            paws_needed += case.within[space, steps] & clues == 0
        put(out, at.hat_row + place, case.row[space])
        put(out, at.hat_column + place, case.column[space])
        put(out, at.clue_chance + place, case.reach_chance[paws_needed])
        put_chosen(out, at.closeness + place * paws, paws, case.closeness[space], unused)

"""What a seat sees of an Outfoxed! table."""

from typing import NamedTuple

import numpy as np

from fox_envs.arrays import Observations
from fox_envs.engine import hooks
from fox_envs.engine.bits import bit, count, lowest, signed, unsigned
from fox_envs.engine.compiler import compiled, implements
from fox_envs.engine.lanes import put_chosen, put_members, put_values
from fox_envs.engine.layout import Field, put, put_to_move, to_move_field
from fox_envs.engine.records import NONE
from fox_envs.engine.row_tables import shared
from fox_envs.games.outfoxed import dice
from fox_envs.games.outfoxed.board import Board
from fox_envs.games.outfoxed.play import accusable, may_search
from fox_envs.games.outfoxed.records import (
    CLOSENESS,
    COLUMN,
    MAX_HATS,
    MAX_PAWS,
    MAX_SIDE,
    MAX_SUSPECTS,
    MAX_TRACK,
    ROW,
    USUAL_THROWS,
    CaseState,
    CaseTables,
    Phase,
)
from fox_envs.games.outfoxed.rules import OutfoxedRules

_DECISION_PHASES = Phase.JUDGE + 1


class _Sizes(NamedTuple):
    suspects: int
    items: int
    paw_spaces: int
    throws: int  # the numbers of paws from the fewest to the most


_USUAL = _Sizes(16, 12, 12, USUAL_THROWS)


def fields(rules: OutfoxedRules, board: Board) -> list[Field]:
    hats, paws = rules.players, len(board.paw_spaces)
    suspects, items = len(rules.suspects), len(rules.items)
    when = " since the agent last acted" if rules.from_memory else ""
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


def rule_fields(rules: OutfoxedRules, board: Board) -> list[Field]:
    squares = "Each square: its paw space's number from 1, over their count; −1 at the start"
    return [
        Field(
            "space_closeness",
            len(board.spaces) * len(board.paw_spaces),
            "Each space and paw space: as `closeness`",
        ),
        Field("board", board.height * board.width, squares, low=-1),
        Field("board_width", 1, f"The board's width, over {MAX_SIDE}"),
        Field("outfits", len(rules.suspects) * len(rules.items), "Each suspect and item: worn"),
        Field("search_chances", MAX_PAWS, "Each number of paws from 1 on: a search's chance of it"),
        Field("reveal_chance", 1, "The chance that a reveal is matched"),
        Field("fox_steps", 1, "`fox_steps`, over `track_length`; at most 1"),
        Field("fox_step", 1, "One over `track_length`"),
        Field("accuse_unseen", 1, "A face-down suspect may be accused"),
    ]


def fill_observed_rules(rules: OutfoxedRules, board: Board, case: CaseTables) -> None:
    """The values of `rule_fields` from the board on, which no move changes."""
    of_space = np.zeros(len(board.spaces))
    of_space[board.paw_spaces] = np.arange(1, len(board.paw_spaces) + 1) / len(board.paw_spaces)
    of_space[board.start] = -1
    items = rules.items
    values = [
        *of_space[[space for _, space in sorted(board.space_at.items())]],
        board.width / MAX_SIDE,
        *(item in suspect.wears for suspect in rules.suspects for item in items),
        *dice.search_chances(rules.die)[1:],
        dice.reveal_chance(rules.die),
        min(rules.fox_steps / rules.track_length, 1),
        1 / rules.track_length,
        rules.accuse_unseen,
    ]
    case.observed_rules[: len(values)], case.fixed_values = values, len(values)


def fill_tables(board: Board, case: CaseTables) -> None:
    """Work out all that depends on one hat's space alone. The rules are already filled."""
    spaces, paws = len(board.spaces), len(board.paw_spaces)
    rows, columns = np.array([squares[0] for squares in board.spaces]).T
    steps = board.distances[:, board.paw_spaces]
    outlook = [rows / board.height, columns / board.width, 4 / (4.0 + steps)]
    case.outlook[:spaces, : CLOSENESS + paws] = np.column_stack(outlook)
    within = steps[:, None, :] <= np.arange(case.most_paws + 1)[:, None]
    # With fewer throws than usual, the rest reach everywhere, so that one loop serves most dice.
    case.within[:spaces] = -1
    case.within[:spaces, : case.most_paws + 1] = within @ (1 << np.arange(paws))
    case.fewest_paws = fewest = 1 + int(np.argmax(case.search_chance[1:] > 0))
    case.throws = max(int(case.most_paws) - fewest + 1, USUAL_THROWS)
    case.reach_chance[: MAX_PAWS + 1 - fewest] = np.cumsum(case.search_chance[: fewest - 1 : -1])[
        ::-1
    ]
    case.has_usual_sizes = (case.suspects, case.items, paws, case.throws) == _USUAL
    case.share_of_paws[:] = np.arange(MAX_PAWS + 1) / max(case.most_paws, 1)
    case.share_of_track[:] = np.arange(MAX_TRACK + 1) / case.track_length
    case.share_of_suspects[:] = np.arange(MAX_SUSPECTS + 1) / case.suspects
    case.one_in[1:] = 1 / np.arange(1, MAX_SUSPECTS + 1)
    case.seat_at_place[:] = np.add.outer(range(MAX_HATS), range(MAX_HATS)) % case.players


@implements(hooks.write_observation, CaseTables)
def write_observation(case: CaseTables, state: CaseState, seat: int, out: Observations) -> None:
    # With the usual sizes as constants, the compiler leaves out all loops and length tests.
    if case.has_usual_sizes:
        _observe(case, state, seat, out, _USUAL)
    else:
        throws = signed(case.throws)
        sizes = _Sizes(signed(case.suspects), signed(case.items), signed(case.paw_spaces), throws)
        _observe(case, state, seat, out, sizes)
    if case.fixed_values:
        _put_rules(case, state, out)


@compiled
def _put_rules(case: CaseTables, state: CaseState, out: Observations) -> None:
    start, paws, unused = case.at.space_closeness, signed(case.paw_spaces), state.unused
    outlook = shared(case).outlook
    for space in range(case.spaces):
        put_chosen(out, start + space * paws, paws, outlook[space, CLOSENESS:], unused)
    put_values(out, case.at.board, case.fixed_values, case.observed_rules)


@compiled
def _observe(
    case: CaseTables, state: CaseState, seat: int, out: Observations, sizes: _Sizes
) -> None:
    at = case.at
    put_to_move(case, state, seat, out, at.to_move)
    put_members(out, at.phase, _DECISION_PHASES, 0 if hooks.is_over(state) else bit(state.phase))
    put(out, at.paws, case.share_of_paws[state.paws])
    put(out, at.fox, case.share_of_track[np.uint16(state.fox)])
    put(out, at.last_chance, state.fox + case.fox_steps >= case.track_length)
    put_members(out, at.face_up, sizes.suspects, state.face_up)
    put_members(out, at.face_down, sizes.suspects, state.face_down)
    put(out, at.face_down_share, case.share_of_suspects[count(state.face_down)])

    shown = state.answered
    if case.from_memory:
        shown &= _news(case, state, seat)
        _put_memory_aids(case, state, out, sizes)
    else:
        _put_deductions(case, state, out, sizes)
    put_members(out, at.worn, sizes.items, shown & state.worn)
    put_members(out, at.not_worn, sizes.items, shown & ~state.worn)
    _put_hats(case, state, seat, out, sizes)


@compiled
def _news(case: CaseTables, state: CaseState, seat: int) -> int:
    """The items that were answered since the agent in this seat last acted."""
    news = 0 if state.marker == NONE else bit(state.marker)
    if state.apart:
        turns_over = (signed(state.player) - signed(seat)) % signed(case.players)
        if turns_over == 0 and state.phase == Phase.CHOOSE:
            turns_over = signed(case.players)
        for place in range(turns_over):
            news |= bit(state.found[case.seat_at_place[seat, place]]) >> 1
    return news


@compiled
def _put_deductions(case: CaseTables, state: CaseState, out: Observations, sizes: _Sizes) -> None:
    at, possible = case.at, count(state.possible)
    put_members(out, at.possible, sizes.suspects, state.possible)
    put(out, at.possible_share, case.share_of_suspects[possible])
    put(
        out, at.guess_chance, case.one_in[possible * (state.possible & accusable(case, state) != 0)]
    )
    put(out, at.sure, possible == 1)


@compiled
def _put_memory_aids(case: CaseTables, state: CaseState, out: Observations, sizes: _Sizes) -> None:
    at, now, wears = case.at, 0, 0
    if state.just_turned != 0:
        now, wears = bit(lowest(state.just_turned)), case.outfit[lowest(state.just_turned)]
    put_members(out, at.markers, sizes.items, state.answered)
    put_members(out, at.judging, sizes.suspects, now)
    put_members(out, at.judging_next, sizes.suspects, state.just_turned & ~now)
    put_members(out, at.judged_wears, sizes.items, wears)


@compiled
def _put_hats(
    case: CaseTables, state: CaseState, seat: int, out: Observations, sizes: _Sizes
) -> None:
    at, paws, unused = case.at, sizes.paw_spaces, state.unused
    rows, columns, chances, closeness = at.hat_row, at.hat_column, at.clue_chance, at.closeness
    clues = unused * may_search(case, state)  # a deck can have fewer markers than spaces
    within, outlook = shared(case).within, shared(case).outlook
    in_reach = within[state.hat[state.player], state.paws] & clues != 0
    put(out, at.clue_in_reach, in_reach & (state.phase == Phase.MOVE))
    put_members(out, at.unused, paws, unused)
    for place in range(MAX_HATS):
        if place == case.players:
            break
        space = state.hat[case.seat_at_place[seat, place]]
        too_short = 0
        for throw in range(sizes.throws):
            too_short += within[space, case.fewest_paws + unsigned(throw)] & clues == 0
        put(out, rows + place, outlook[space, ROW])
        put(out, columns + place, outlook[space, COLUMN])
        put(out, chances + place, case.reach_chance[too_short])
        put_chosen(out, closeness + place * paws, paws, outlook[space, CLOSENESS:], unused)

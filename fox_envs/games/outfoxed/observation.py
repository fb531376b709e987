"""What a seat sees of an Outfoxed! table."""

from typing import NamedTuple

import numpy as np

from fox_envs.arrays import Observations
from fox_envs.engine import hooks
from fox_envs.engine.bits import bit, count, lowest, signed, unsigned
from fox_envs.engine.compiler import compiled, implements
from fox_envs.engine.lanes import disjoint_of_four, put_chosen, put_members, put_values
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
    OutfoxedState,
    OutfoxedTables,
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


def fill_observed_rules(rules: OutfoxedRules, board: Board, tables: OutfoxedTables) -> None:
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
    tables.observed_rules[: len(values)], tables.fixed_values = values, len(values)


def fill_tables(board: Board, tables: OutfoxedTables) -> None:
    """Work out all that depends on one hat's space alone. The rules are already filled."""
    spaces, paws = len(board.spaces), len(board.paw_spaces)
    rows, columns = np.array([squares[0] for squares in board.spaces]).T
    steps = board.distances[:, board.paw_spaces]
    outlook = [rows / board.height, columns / board.width, 4 / (4.0 + steps)]
    tables.outlook[:spaces, : CLOSENESS + paws] = np.column_stack(outlook)
    within = steps[:, None, :] <= np.arange(tables.most_paws + 1)[:, None]
    # With fewer throws than usual, the rest reach everywhere, so that one loop serves most dice.
    tables.within[:spaces] = -1
    tables.within[:spaces, : tables.most_paws + 1] = within @ (1 << np.arange(paws))
    tables.fewest_paws = fewest = 1 + int(np.argmax(tables.search_chance[1:] > 0))
    tables.throws = max(int(tables.most_paws) - fewest + 1, USUAL_THROWS)
    at_least = np.cumsum(tables.search_chance[::-1])[::-1]
    tables.reach_chance[: MAX_PAWS + 1 - fewest] = at_least[fewest:]
    tables.has_usual_sizes = (tables.suspects, tables.items, paws, tables.throws) == _USUAL
    tables.share_of_paws[:] = np.arange(MAX_PAWS + 1) / max(tables.most_paws, 1)
    tables.share_of_track[:] = np.arange(MAX_TRACK + 1) / tables.track_length
    tables.share_of_suspects[:] = np.arange(MAX_SUSPECTS + 1) / tables.suspects
    tables.one_in[1:] = 1 / np.arange(1, MAX_SUSPECTS + 1)
    tables.seat_at_place[:] = np.add.outer(range(MAX_HATS), range(MAX_HATS)) % tables.players


@implements(hooks.write_observation, OutfoxedTables)
def write_observation(
    tables: OutfoxedTables, state: OutfoxedState, seat: int, out: Observations
) -> None:
    # With the usual sizes as constants, the compiler leaves out all loops and length tests.
    if tables.has_usual_sizes:
        _observe(tables, state, seat, out, _USUAL)
    else:
        suspects, items = signed(tables.suspects), signed(tables.items)
        sizes = _Sizes(suspects, items, signed(tables.paw_spaces), signed(tables.throws))
        _observe(tables, state, seat, out, sizes)
    if tables.fixed_values:
        _put_rules(tables, state, out)


@compiled
def _put_rules(tables: OutfoxedTables, state: OutfoxedState, out: Observations) -> None:
    start, paws, unused = tables.at.space_closeness, signed(tables.paw_spaces), state.unused
    outlook = shared(tables).outlook
    for space in range(tables.spaces):
        put_chosen(out, start + space * paws, paws, outlook[space, CLOSENESS:], unused)
    put_values(out, tables.at.board, tables.fixed_values, tables.observed_rules)


@compiled
def _observe(
    tables: OutfoxedTables, state: OutfoxedState, seat: int, out: Observations, sizes: _Sizes
) -> None:
    at = tables.at
    put_to_move(tables, state, seat, out, at.to_move)
    put_members(out, at.phase, _DECISION_PHASES, 0 if hooks.is_over(state) else bit(state.phase))
    put(out, at.paws, tables.share_of_paws[state.paws])
    put(out, at.fox, tables.share_of_track[np.uint16(state.fox)])
    put(out, at.last_chance, state.fox + tables.fox_steps >= tables.track_length)
    put_members(out, at.face_up, sizes.suspects, state.face_up)
    put_members(out, at.face_down, sizes.suspects, state.face_down)
    put(out, at.face_down_share, tables.share_of_suspects[count(state.face_down)])

    shown = state.answered
    if tables.from_memory:
        shown &= _news(tables, state, seat)
        _put_memory_aids(tables, state, out, sizes)
    else:
        _put_deductions(tables, state, out, sizes)
    put_members(out, at.worn, sizes.items, shown & state.worn)
    put_members(out, at.not_worn, sizes.items, shown & ~state.worn)
    _put_hats(tables, state, seat, out, sizes)


@compiled
def _news(tables: OutfoxedTables, state: OutfoxedState, seat: int) -> int:
    """The items that were answered since the agent in this seat last acted."""
    news = 0 if state.marker == NONE else bit(state.marker)
    if state.apart:
        turns_over = (signed(state.player) - signed(seat)) % signed(tables.players)
        if turns_over == 0 and state.phase == Phase.CHOOSE:
            turns_over = signed(tables.players)
        for place in range(turns_over):
            news |= bit(state.found[tables.seat_at_place[seat, place]]) >> 1
    return news


@compiled
def _put_deductions(
    tables: OutfoxedTables, state: OutfoxedState, out: Observations, sizes: _Sizes
) -> None:
    at, possible = tables.at, count(state.possible)
    put_members(out, at.possible, sizes.suspects, state.possible)
    put(out, at.possible_share, tables.share_of_suspects[possible])
    may_be_right = state.possible & accusable(tables, state) != 0
    put(out, at.guess_chance, tables.one_in[possible * may_be_right])
    put(out, at.sure, possible == 1)


@compiled
def _put_memory_aids(
    tables: OutfoxedTables, state: OutfoxedState, out: Observations, sizes: _Sizes
) -> None:
    at, now, wears = tables.at, 0, 0
    if state.just_turned != 0:
        now, wears = bit(lowest(state.just_turned)), tables.outfit[lowest(state.just_turned)]
    put_members(out, at.markers, sizes.items, state.answered)
    put_members(out, at.judging, sizes.suspects, now)
    put_members(out, at.judging_next, sizes.suspects, state.just_turned & ~now)
    put_members(out, at.judged_wears, sizes.items, wears)


@compiled
def _put_hats(
    tables: OutfoxedTables, state: OutfoxedState, seat: int, out: Observations, sizes: _Sizes
) -> None:
    at, paws, unused = tables.at, sizes.paw_spaces, state.unused
    rows, columns, chances, closeness = at.hat_row, at.hat_column, at.clue_chance, at.closeness
    clues = unused * may_search(tables, state)  # a deck can have fewer markers than spaces
    within, outlook = shared(tables).within, shared(tables).outlook
    fewest_paws = tables.fewest_paws
    in_reach = within[state.hat[state.player], state.paws] & clues != 0
    put(out, at.clue_in_reach, in_reach & (state.phase == Phase.MOVE))
    put_members(out, at.unused, paws, unused)
    for place in range(MAX_HATS):
        if place == tables.players:
            break
        space = state.hat[tables.seat_at_place[seat, place]]
        too_short = disjoint_of_four(within[space], fewest_paws, clues)
        for throw in range(USUAL_THROWS, sizes.throws):
            too_short += within[space, fewest_paws + unsigned(throw)] & clues == 0
        put(out, rows + place, outlook[space, ROW])
        put(out, columns + place, outlook[space, COLUMN])
        put(out, chances + place, tables.reach_chance[too_short])
        put_chosen(out, closeness + place * paws, paws, outlook[space, CLOSENESS:], unused)

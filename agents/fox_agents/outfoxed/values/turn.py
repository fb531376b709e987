"""One turn of Outfoxed!, played out in every way, up to the positions that a network rates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fox_agents.outfoxed.values.inputs import KNOWLEDGE, OutfoxedInputs, put_board, put_knowledge
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine.bits import count, has, lowest, signed
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.records import NONE, Ending, Int32, Int64, Record
from fox_envs.games.outfoxed import play
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import (
    CARDS_A_REVEAL,
    EYES,
    FIRST_ACCUSATION,
    MAX_ITEMS,
    MAX_PAW_SPACES,
    MAX_SPACES,
    MISS,
    REVEAL,
    SEARCH,
    OutfoxedState,
    OutfoxedTables,
    Phase,
)

_MOST_FOR_A_TURN = MAX_SPACES + 2 * MAX_ITEMS * MAX_PAW_SPACES + 2 * CARDS_A_REVEAL + 1
_ROOM = 8 * _MOST_FOR_A_TURN


class _Leaves(NamedTuple):
    """Positions to rate. Each adds its chance times its value to one of the flattened `values`."""

    inputs: Ints
    chances: Floats
    targets: Ints
    values: Floats
    #: The position in hand, and the earlier steps of the turn that led to it.
    line: Records
    #: One `InputLayout`, and one `_Filling`.
    layout: Records
    filling: Records


class _Filling(Record):
    leaves: Int32
    #: The first leaf of the action in hand, and its place in the values.
    first: Int32
    target: Int64


def turn_values(
    inputs: OutfoxedInputs, network: Callable[[Ints], Floats], records: Records
) -> Floats:
    """The win chance after each legal action. Before a throw it includes the likely moves."""
    game = inputs.game
    values = np.zeros((len(records), game.action_count))
    leaves = _Leaves(
        np.empty((_ROOM, inputs.width), np.int64),
        np.empty(_ROOM),
        np.empty(_ROOM, np.int64),
        values.reshape(-1),
        OutfoxedState.zeros(3),
        inputs.layout,
        _Filling.zeros(),
    )
    row = 0
    while row < len(records):
        row = _write_leaves.of(Outfoxed)(game.tables, records, row, leaves)
        _add(leaves, network(leaves.inputs[: leaves.filling["leaves"][0]]))
    _combine.of(Outfoxed)(game.tables, records, values)
    return values


@kernel
def _write_leaves(tables_array: Records, states: Records, row: int, out: _Leaves) -> int:
    """Fill `out` from this row on, and return the first row that had no room."""
    tables, filling = tables_array[0], out.filling[0]
    filling.leaves = 0
    while row < len(states) and filling.leaves + _MOST_FOR_A_TURN <= len(out.chances):
        state, start = states[row], row * tables.action_count
        throws = state.phase == Phase.CHOOSE
        if throws:
            # Until they are combined, the search's place holds a miss and the reveal's a match.
            _begin(out, filling, states, row, start + SEARCH)
            play.finish_throw(tables, out.line[0], MISS)
            _put_leaf(tables, out, out.line[0], 1.0)
            if play.may_reveal(state):
                _begin(out, filling, states, row, start + REVEAL)
                _turn_cards(tables, out)
        steps, reach = tables.distance[state.hat[state.player]], signed(state.paws)
        if throws:
            reach = signed(tables.most_paws) if play.may_search(tables, state) else -1
        plain_reach = _plain_reach(tables, state, reach) if throws else reach
        for space in range(tables.spaces):
            if steps[space] <= (reach if _has_clue(tables, state, space) else plain_reach):
                _begin(out, filling, states, row, start + tables.first_move + space)
                _move(tables, out, space)
        row += 1
    return row


@compiled
def _has_clue(tables: OutfoxedTables, state: OutfoxedState, space: int) -> bool:
    return tables.paw_at[space] != NONE and has(state.unused, tables.paw_at[space])


@compiled
def _plain_reach(tables: OutfoxedTables, state: OutfoxedState, reach: int) -> int:
    """Before a throw: how far moves without a clue are tried. A clue in reach would be taken."""
    if count(state.possible) == 1:
        return min(reach, 0)
    steps = tables.distance[state.hat[state.player]]
    for paw in range(tables.paw_spaces):
        if has(state.unused, paw):
            reach = min(reach, steps[tables.paw_space[paw]] - 1)
    return reach if reach >= tables.fewest_paws else -1


@compiled
def _begin(out: _Leaves, filling: _Filling, states: Records, row: int, target: int) -> None:
    out.line[0] = states[row]
    # Values ignore max_turns.
    out.line[0].turns = -1
    filling.first, filling.target = filling.leaves, target


@compiled
def _turn_cards(tables: OutfoxedTables, out: _Leaves) -> None:
    """The network cannot tell two possible suspects apart, or two others, so one stands for all."""
    line = out.line
    line[0].phase = Phase.REVEAL_THROW
    play.finish_throw(tables, line[0], EYES)
    for kinds in range(1 << CARDS_A_REVEAL):
        line[1], chance = line[0], 1.0
        for card in range(CARDS_A_REVEAL):
            pile = line[1].face_down
            alike = pile & (line[1].possible if has(kinds, card) else ~line[1].possible)
            chance *= count(alike) / count(pile) if pile else 0.5
            if alike:
                play.turn_card(tables, line[1], lowest(alike))
        if chance > 0:
            _put_leaf(tables, out, line[1], chance)


@compiled
def _move(tables: OutfoxedTables, out: _Leaves, space: int) -> None:
    line = out.line
    play.move_hat(tables, line[0], space)
    if line[0].phase != Phase.MARKER:
        _put_leaf(tables, out, line[0], 1.0)
        return
    possible, answered = line[0].possible, line[0].answered
    each = 1 / (count(possible) * (tables.items - count(answered)))
    for item in range(tables.items):
        for worn in range(0 if has(answered, item) else 2):
            fitting = count(possible & (tables.wearers[item] if worn else ~tables.wearers[item]))
            if fitting:
                line[1] = line[0]
                play.draw_marker(tables, line[1], item)
                play.answer_marker(tables, line[1], worn == 1)
                _put_leaf(tables, out, line[1], fitting * each)


@compiled
def _put_leaf(tables: OutfoxedTables, out: _Leaves, state: OutfoxedState, chance: float) -> None:
    layout, filling = out.layout[0], out.filling[0]
    if state.ending != Ending.NOT_YET or state.phase == Phase.THIEF:
        # With nothing to remember, the last card is always the thief's.
        out.values[filling.target] += chance * (state.ending == Ending.NOT_YET)
        return
    leaf = filling.leaves
    put_knowledge(tables, layout, state, out.inputs[leaf])
    for earlier in range(filling.first, leaf):
        differs = False
        for at in range(-KNOWLEDGE, 0):
            differs |= out.inputs[earlier, at] != out.inputs[leaf, at]
        if not differs:
            out.chances[earlier] += chance
            return
    put_board(tables, layout, state, out.inputs[leaf])
    out.chances[leaf], out.targets[leaf] = chance, filling.target
    filling.leaves += 1


@kernel
def _add(leaves: _Leaves, rated: Floats) -> None:
    for leaf in range(len(rated)):
        leaves.values[leaves.targets[leaf]] += leaves.chances[leaf] * rated[leaf]


@kernel
def _combine(tables_array: Records, states: Records, values: Floats) -> None:
    tables = tables_array[0]
    for row in range(len(states)):
        state, out = states[row], values[row]
        for suspect in range(tables.suspects):
            out[FIRST_ACCUSATION + suspect] = has(state.possible, suspect) / count(state.possible)
        missed, steps = out[SEARCH], tables.distance[state.hat[state.player]]
        out[REVEAL] = tables.reveal_chance * out[REVEAL] + (1 - tables.reveal_chance) * missed
        out[SEARCH] = tables.search_chance[MISS] * missed
        moves = out[tables.first_move :]
        for paws in range(signed(tables.fewest_paws), signed(tables.most_paws) + 1):
            best = 0.0
            for space in range(tables.spaces):
                best = max(best, moves[space] * (steps[space] <= paws))
            out[SEARCH] += tables.search_chance[paws] * best

"""One turn of search on the real board, with the planner's tables beyond it."""

from typing import NamedTuple

from fox_agents.outfoxed.planner.rating import Atlas, Hats, rate
from fox_agents.outfoxed.solver.edges import Edges, has_edges, write_mean
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine.bits import bit, has, signed
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.records import NONE
from fox_envs.games.outfoxed.records import (
    MISS,
    REVEAL,
    SEARCH,
    OutfoxedState,
    OutfoxedTables,
    Phase,
)


class Layer(NamedTuple):
    cards: Edges
    clues: Edges
    #: Win chances by [lives, knowledge node, levels], with this many clues and with one more.
    now: Floats
    later: Floats


class Rows(NamedTuple):
    states: Records
    nodes: Ints
    lives: Ints
    #: The mover's first.
    hats: Ints


@kernel
def write_turn_values(
    tables_array: Records,
    atlases: Records,
    layer: Layer,
    rows: Rows,
    scratch_hats: Records,
    scratch: Floats,
    values: Floats,
) -> None:
    tables, atlas, hats = tables_array[0], atlases[0], scratch_hats[0]
    for row in range(len(values)):
        state, node, lives, out = rows.states[row], rows.nodes[row], rows.lives[row], values[row]
        for hat in range(signed(tables.players)):
            hats.space[hat] = rows.hats[row, (hat + 1) % signed(tables.players)]
        if state.phase == Phase.JUDGE:
            out[tables.keep] = rate(tables, atlas, hats, state.unused, layer.now[lives, node])
            continue
        if state.phase == Phase.CHOOSE:
            missed = rate(tables, atlas, hats, state.unused, layer.now[lives - 1, node])
            write_mean(layer.cards, node, layer.now[lives], scratch)
            turned = rate(tables, atlas, hats, state.unused, scratch)
            out[REVEAL] = tables.reveal_chance * turned + (1 - tables.reveal_chance) * missed
            out[SEARCH] = tables.search_chance[MISS] * missed
        if has_edges(layer.clues, node):
            write_mean(layer.clues, node, layer.later[lives], scratch)
            _rate_moves(tables, atlas, hats, state, layer.now[lives, node], scratch, out)


@compiled
def _rate_moves(
    tables: OutfoxedTables,
    atlas: Atlas,
    hats: Hats,
    state: OutfoxedState,
    without_clue: Floats,
    with_clue: Floats,
    out: Floats,
) -> None:
    """Write the value of each move, and before a throw add the best of them to that of a search."""
    mover, throws = signed(tables.players) - 1, state.phase == Phase.CHOOSE
    steps, moves = tables.distance[hats.space[mover]], out[tables.first_move :]
    reach = signed(tables.most_paws if throws else state.paws)
    nearest_clue = reach + 1
    for paw in range(tables.paw_spaces):
        space = hats.space[mover] = tables.paw_space[paw]
        if has(state.unused, paw) and steps[space] <= reach:
            nearest_clue = min(nearest_clue, steps[space])
            moves[space] = rate(tables, atlas, hats, state.unused & ~bit(paw), with_clue)

    # Before a throw it is enough to know that a clue in reach would be taken.
    plain_reach = nearest_clue - 1 if throws else reach
    for space in range(tables.spaces if plain_reach >= tables.fewest_paws else 0):
        paw = tables.paw_at[space]
        if steps[space] <= plain_reach and not (paw != NONE and has(state.unused, paw)):
            hats.space[mover] = space
            moves[space] = rate(tables, atlas, hats, state.unused, without_clue)

    for paws in range(signed(tables.fewest_paws), reach + 1 if throws else 0):
        best = 0.0
        for paw in range(tables.paw_spaces):
            space = tables.paw_space[paw]
            best = max(best, moves[space] * (steps[space] <= paws))
        for space in range(tables.spaces if paws < nearest_clue else 0):
            best = max(best, moves[space] * (steps[space] <= paws))
        out[SEARCH] += tables.search_chance[paws] * best

"""Reading action values off the exact tables, one layer at a time."""

from typing import NamedTuple

import numpy as np

from fox_agents.outfoxed.solver.edges import Edges, larger, mean
from fox_agents.outfoxed.solver.knowledge import NodeIndex, node_key
from fox_agents.outfoxed.solver.routes import UNLISTED, RouteIndex
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine.bits import bit, count, everyone, has, lowest, signed, without_lowest
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.games.outfoxed.play import accusable, may_reveal, may_search
from fox_envs.games.outfoxed.records import (
    FIRST_ACCUSATION,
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
    #: Win chances by [lives, knowledge node, route node], with this many clues and with one more.
    now: Floats
    later: Floats
    routes: RouteIndex
    later_routes: RouteIndex


@kernel
def write_nodes(index: NodeIndex, states: Records, rows: Ints, nodes: Ints) -> None:
    """The knowledge nodes of these rows, in none of which a card was misjudged."""
    for at in range(len(rows)):
        state = states[np.uint64(rows[at])]
        up, blanks = state.possible & ~state.face_down, count(state.face_down & ~state.possible)
        nodes[at] = _find(index.keys, node_key(_find(index.sets, state.possible), up, blanks))


@kernel
def write_values(
    tables: Records,
    layer: Layer,
    states: Records,
    rows: Ints,
    nodes: Ints,
    best_by_steps: Floats,
    values: Floats,
) -> bool:
    """The legal actions' values, but for removing a card. False if a row is not in the tables."""
    for at in range(len(rows)):
        row = np.uint64(rows[at])
        if not _write_row(tables[0], layer, states[row], nodes[at], best_by_steps, values[row]):
            return False
    return True


@compiled
def _write_row(
    tables: OutfoxedTables,
    layer: Layer,
    state: OutfoxedState,
    node: int,
    best_by_steps: Floats,
    out: Floats,
) -> bool:
    lives = (tables.track_length - state.fox + tables.fox_steps - 1) // tables.fox_steps
    used = _find(layer.routes.used, everyone(tables.paw_spaces) & ~state.unused)
    if node == UNLISTED or used == UNLISTED or lives < 1:
        return False
    others = _other_hats(tables, state)
    routes = layer.routes.nodes[used, others]
    passed = routes[state.hat[state.player]]
    if passed == UNLISTED:
        return False
    if state.phase == Phase.JUDGE:
        out[tables.keep] = layer.now[lives, node, passed]
        return True

    throws = state.phase == Phase.CHOOSE
    missed = np.float64(layer.now[lives - 1, node, passed])
    if throws:
        _write_accusations(tables, state, out)
        if may_reveal(state):
            turned = mean(layer.cards, node, layer.now[lives], passed)
            out[REVEAL] = tables.reveal_chance * turned + (1 - tables.reveal_chance) * missed
    if not may_search(tables, state):
        return True

    # Listing is closed under moves in reach, so their routes are there if `passed` is.
    reach = signed(tables.most_paws if throws else state.paws)
    steps, moves = tables.distance[state.hat[state.player]], out[tables.first_move : tables.keep]
    staying = layer.now[lives, node]
    for space in range(len(moves)):
        moves[space] = staying[np.uint32(max(routes[space], 0))]
    unused = state.unused
    while unused:
        paw, unused = lowest(unused), without_lowest(unused)
        if steps[tables.paw_space[paw]] <= reach:
            more = _find(layer.later_routes.used, layer.routes.used[used] | bit(paw))
            route = layer.later_routes.nodes[more, others, tables.paw_space[paw]]
            moves[tables.paw_space[paw]] = mean(layer.clues, node, layer.later[lives], route)
    if throws:
        out[SEARCH] = _search_value(tables, steps, moves, missed, best_by_steps)
    for space in range(len(moves)):
        moves[space] = np.nan if throws | (steps[space] > reach) else moves[space]
    return True


@compiled
def _other_hats(tables: OutfoxedTables, state: OutfoxedState) -> int:
    """Their spaces as digits, the next mover's lowest."""
    digits, seat = 0, signed(state.player)
    for _ in range(signed(tables.players) - 1):
        seat = (seat if seat else signed(tables.players)) - 1
        digits = digits * tables.spaces + signed(state.hat[seat])
    return digits


@compiled
def _write_accusations(tables: OutfoxedTables, state: OutfoxedState, out: Floats) -> None:
    allowed, share = accusable(tables, state), 1 / count(state.possible)
    for suspect in range(tables.suspects):
        chance = share * has(state.possible, suspect)
        out[FIRST_ACCUSATION + suspect] = chance if has(allowed, suspect) else np.nan


@compiled
def _search_value(
    tables: OutfoxedTables, steps: Ints, moves: Floats, missed: float, best_by_steps: Floats
) -> float:
    """The mean over throws of the best move in reach. `best_by_steps` is scratch."""
    beyond = signed(tables.most_paws) + 1
    for paws in range(beyond):
        best_by_steps[paws] = 0
    for space in range(len(moves)):
        far = np.uint64(min(steps[space], beyond))
        best_by_steps[far] = larger(best_by_steps[far], moves[space])
    value: float = tables.search_chance[MISS] * missed
    best = best_by_steps[0]
    for paws in range(1, beyond):
        best = larger(best, best_by_steps[paws])
        value += tables.search_chance[paws] * best
    return value


@compiled
def _find(rising: Ints, key: int) -> int:
    """The key's place, or UNLISTED. The loop's length is fixed, so no branch is mispredicted."""
    first, size = 0, len(rising)
    while size > 1:
        half = size >> 1
        first += half * (rising[np.uint64(first + half)] <= key)
        size -= half
    return first if size and rising[first] == key else UNLISTED

"""Win chances by [knowledge node, route node], for one more life at a time.

A *life* is a miss that the team has left, the one that lets the fox escape included.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fox_agents.outfoxed.solver.edges import Edges, has_edges, larger, mean, write_mean
from fox_agents.outfoxed.solver.knowledge import Knowledge
from fox_agents.outfoxed.solver.routes import Routes
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.records import first_record
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import MISS
from fox_envs.games.outfoxed.rules import OutfoxedRules
from fox_envs.threads import cores, side_by_side

# Moves that find no clue can go in circles, so each knowledge node is swept until it settles.
_SETTLED = 1e-8
# Knowledge nodes that are worked on side by side, which lets the compiler use vectors.
_LANES = 32
# Routes that are read, and written, at a time, so that they stay in the processor's caches.
_RUN = 1040
_TILE = 128
_WORTH_THREADS = 1_000_000


class _Scratch(NamedTuple):
    #: [route, lane]: the values that `Routes.moves` point to.
    reached: Floats
    #: [route, lane]: what a miss adds to the value of a search.
    missed: Floats
    #: [lane, route of a run]
    rows: Floats
    lanes: Floats


def lives_left(rules: OutfoxedRules, fox: Ints) -> Ints:
    return -((fox.astype(np.int64) - rules.track_length) // rules.fox_steps)


def starting_lives(rules: OutfoxedRules) -> int:
    return int(lives_left(rules, np.array(0)))


def values_by_lives(
    game: Outfoxed, knowledge: Sequence[Knowledge], routes_of: Callable[[int], Routes]
) -> Iterator[list[Floats]]:
    """Each layer's table with 1, 2, 3... lives. The same tables are overwritten each time."""
    routes = [routes_of(clues) for clues in range(len(knowledge))]
    tables: list[Floats] = [
        np.zeros((len(nodes.guess), len(places.passed)), np.float32)
        for nodes, places in zip(knowledge, routes, strict=True)
    ]
    beyond = np.zeros((0, 0), np.float32)
    layers = list(zip(knowledge, routes, tables, [*tables[1:], beyond], strict=True))
    while True:
        for layer in reversed(layers):
            _add_a_life(game, *layer)
        yield tables


def all_lives(sweeps: Iterable[list[Floats]], lives: int) -> list[Floats]:
    """Each layer's table by [lives, knowledge node, route node], from no lives to this many."""
    kept: list[Floats] = []
    for life, tables in enumerate(itertools.islice(sweeps, lives), start=1):
        kept = kept or [np.zeros((lives + 1, *table.shape), np.float32) for table in tables]
        for layer, table in zip(kept, tables, strict=True):
            layer[life] = table
    return kept


def opening_value(knowledge: Knowledge, table: Floats, route: int) -> float:
    """The win chance before the first two cards are turned up, from the layer without clues."""
    return float(mean(knowledge.cards, 0, table, route))


def scratch_bytes(routes: int) -> int:
    """What a sweep needs beside its tables, with at most this many routes in a layer."""
    return cores() * 4 * _LANES * 3 * routes


def _add_a_life(
    game: Outfoxed, knowledge: Knowledge, routes: Routes, table: Floats, later: Floats
) -> None:
    tables, size = first_record(game.tables), table.shape[1]
    misses = np.float32(tables.search_chance[MISS]), np.float32(1 - tables.reveal_chance)

    def sweep(nodes: Ints) -> None:
        scratch = _Scratch(
            np.zeros((size + later.shape[1], _LANES), np.float32),
            np.zeros((size, _LANES), np.float32),
            np.zeros((_LANES, _RUN), np.float32),
            np.zeros((3, _LANES), np.float32),
        )
        _sweep(knowledge, routes, *misses, table, later, nodes, scratch)

    table[knowledge.guess == 1] = 1
    # A reveal leads to fewer face-down cards, so nodes with equally many are independent.
    for down in np.unique(knowledge.down):
        nodes = np.flatnonzero((knowledge.down == down) & (knowledge.guess < 1))
        threads = cores() if len(nodes) * size >= _WORTH_THREADS else 1
        side_by_side(sweep, np.array_split(nodes, threads))


@kernel
def _sweep(
    knowledge: Knowledge,
    routes: Routes,
    search_miss: np.float32,
    reveal_miss: np.float32,
    table: Floats,
    later: Floats,
    nodes: Ints,
    scratch: _Scratch,
) -> None:
    size, (reached, missed, rows, lanes) = table.shape[1], scratch
    for first in range(0, len(nodes), _LANES):
        block = nodes[first : first + _LANES]
        guesses, misses = lanes[0], lanes[1]
        # Spare lanes hold 0 throughout, so they never delay settling.
        for lane in range(len(block), _LANES):
            guesses[lane] = 0
            for route in range(_RUN):
                rows[lane, route] = 0
        for lane, node in enumerate(block):
            guesses[lane] = knowledge.guess[node]
            misses[lane] = reveal_miss * np.float32(has_edges(knowledge.cards, node))
        _write_means(knowledge.cards, block, table, rows, missed)
        for route in range(size):
            turned, values = missed[routes.passed[route]], reached[route]
            for lane in range(len(values)):
                values[lane] = (np.float32(1) - misses[lane]) * turned[lane]
        for route in range(size):
            passed, before, values = np.uint64(routes.passed[route]), missed[route], reached[route]
            for lane in range(len(block)):
                before[lane] = table[np.uint64(block[lane]), passed]
            for lane in range(len(values)):
                values[lane] = larger(guesses[lane], misses[lane] * before[lane] + values[lane])
                before[lane] *= search_miss
        if len(later):
            _write_means(knowledge.clues, block, later, rows, reached[size:])
            while _search(routes, scratch) > _SETTLED:
                pass
        for start in range(0, size, _TILE):
            tile = reached[start : min(start + _TILE, size)]
            for lane, node in enumerate(block):
                out = table[node, start:]
                for route in range(len(tile)):
                    out[route] = tile[route, lane]


@compiled
def _write_means(edges: Edges, block: Ints, table: Floats, rows: Floats, out: Floats) -> None:
    """By [route, lane], the mean of the rows of `table` that each lane's node leads to."""
    for start in range(0, len(out), _RUN):
        run = out[start : start + _RUN]
        for lane, node in enumerate(block):
            write_mean(edges, node, table, rows[lane, : len(run)], start)
        for route in range(len(run)):
            for lane in range(run.shape[1]):
                run[route, lane] = rows[lane, route]


@compiled
def _search(routes: Routes, scratch: _Scratch) -> float:
    """Raise each value in `reached` to that of a search, and return the largest rise."""
    (starts, targets, chances), (reached, missed, _, lanes) = routes.moves, scratch
    total, best, rise = lanes[0], lanes[1], lanes[2]
    keeps_best = np.float32(routes.chosen)
    for lane in range(len(rise)):
        rise[lane] = 0
    # Later nodes tend to be further on, so one sweep carries their values all the way back.
    for route in range(len(missed) - 1, -1, -1):
        for lane in range(len(total)):
            total[lane], best[lane] = missed[route, lane], 0
        for move in range(starts[route], starts[route + 1]):
            chance, values = np.float32(chances[move]), reached[targets[move]]
            for lane in range(len(total)):
                best[lane] = larger(keeps_best * best[lane], values[lane])
                total[lane] += chance * best[lane]
        values = reached[route]
        for lane in range(len(total)):
            rise[lane] = larger(rise[lane], total[lane] - values[lane])
            values[lane] = larger(values[lane], total[lane])
    largest = 0.0
    for each in rise:
        largest = max(largest, each)
    return largest

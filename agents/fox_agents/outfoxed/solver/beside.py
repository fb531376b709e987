"""Win chances of one perfect seat beside scripted partners, for one more life at a time.

A *place* is whose turn it is, counted from that seat. A layer's table is [place, knowledge, route].
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fox_agents.outfoxed.solver import scripts
from fox_agents.outfoxed.solver.edges import Edges, write_mean
from fox_agents.outfoxed.solver.knowledge import Deductions, Knowledge
from fox_agents.outfoxed.solver.routes import ExactMap, Routes
from fox_envs import Policy
from fox_envs.arrays import Bools, Floats, Ints
from fox_envs.engine.compiler import kernel
from fox_envs.engine.records import first_record
from fox_envs.games.outfoxed.records import MISS

_SETTLED = 1e-8
_NODES_AT_ONCE = 64


class _Layer(NamedTuple):
    knowledge: Knowledge
    #: By knowledge node: one card is left, which wins whoever is to move.
    is_won: Bools
    #: By place. The perfect seat has no openings.
    routes: list[Routes]
    openings: list[scripts.Openings | None]


def values_beside(
    partners: Sequence[Policy],
    deductions: Deductions,
    knowledge: Sequence[Knowledge],
    board: ExactMap,
) -> Iterator[list[Floats]]:
    """Each layer's table with 1, 2, 3... lives."""
    game, layers = board.game, []
    for clues, nodes in enumerate(knowledge):
        is_won = np.bitwise_count(deductions.cards(clues)[1]) + nodes.down == 1
        routes = [board.layer(clues), *(scripts.routes(each, board, clues) for each in partners)]
        openings = [scripts.openings(each, game, deductions, clues) for each in partners]
        layers.append(_Layer(nodes, is_won, routes, [None, *openings]))
    tables = first_record(game.tables)
    misses = np.float32(tables.search_chance[MISS]), np.float32(1 - tables.reveal_chance)
    values: list[Floats] = [
        np.zeros((len(each.routes), len(each.is_won), len(each.routes[0].passed)), np.float32)
        for each in layers
    ]
    while True:
        later = None
        for clues in reversed(range(len(layers))):
            values[clues] = later = _with_a_life_more(layers[clues], *misses, values[clues], later)
        yield values


def _with_a_life_more(
    layer: _Layer,
    search_miss: np.float32,
    reveal_miss: np.float32,
    fewer: Floats,
    later: Floats | None,
) -> Floats:
    knowledge, places = layer.knowledge, range(len(fewer))
    table, passed, size = np.zeros_like(fewer), layer.routes[0].passed, fewer.shape[2]
    table[:, layer.is_won] = 1
    for nodes in _independent_nodes(layer):
        # These are by [route, node], for the place whose turn comes next.
        missed = [each[nodes].T[passed] for each in fewer]
        revealed = [
            reveal_miss * missed[place]
            + (1 - reveal_miss) * _means(knowledge.cards, nodes, table[place])[passed]
            for place in places
        ]
        reached = [np.zeros((size, len(nodes)), np.float32) for _ in places]
        if later is not None:
            answered = (_means(knowledge.clues, nodes, each) for each in later)
            reached = [np.vstack(both) for both in zip(reached, answered, strict=True)]

        # Moves that find no clue can go in circles.
        rise, searched = 1.0, np.zeros((size, len(nodes)), np.float32)
        while rise > _SETTLED:
            rise = 0.0
            for place in reversed(places):
                after = (place + 1) % len(places)
                if later is not None:
                    np.multiply(search_miss, missed[after], out=searched)
                    _add_moves(
                        layer.routes[place], reached[after], np.empty_like(searched[0]), searched
                    )
                values = _turn(layer, place, nodes, searched, revealed[after])
                rise = max(rise, float((values - reached[place][:size]).max()))
                reached[place][:size] = values
        table[:, nodes] = [each[:size].T for each in reached]
    return table


def _independent_nodes(layer: _Layer) -> Iterator[Ints]:
    """A reveal leads to fewer face-down cards, so those come first."""
    for down in np.unique(layer.knowledge.down):
        nodes = np.flatnonzero((layer.knowledge.down == down) & ~layer.is_won)
        for first in range(0, len(nodes), _NODES_AT_ONCE):
            yield nodes[first : first + _NODES_AT_ONCE]


def _turn(layer: _Layer, place: int, nodes: Ints, searched: Floats, revealed: Floats) -> Floats:
    values: Floats
    if (script := layer.openings[place]) is None:
        may_reveal = layer.knowledge.down[nodes] > 0
        guess = layer.knowledge.guess[nodes].astype(np.float32)
        values = np.maximum(np.maximum(searched, revealed * may_reveal), guess)
    else:
        values = (
            script.search[nodes] * searched + script.reveal[nodes] * revealed + script.win[nodes]
        )
    return values


def _means(edges: Edges, nodes: Ints, table: Floats) -> Floats:
    """By [route, node], the mean of the rows of `table` that each node leads to."""
    means = np.empty((len(nodes), table.shape[1]), np.float32)
    _write_means(edges, nodes, table, means)
    return np.ascontiguousarray(means.T)


@kernel
def _write_means(edges: Edges, nodes: Ints, table: Floats, means: Floats) -> None:
    for row in range(len(nodes)):
        write_mean(edges, nodes[row], table, means[row])


@kernel
def _add_moves(routes: Routes, reached: Floats, best: Floats, searched: Floats) -> None:
    """Add what a matched search is worth. `best` is scratch."""
    (starts, targets, chances), keeps_best = routes.moves, np.float32(routes.chosen)
    for route in range(len(searched)):
        total, best[:] = searched[route], 0
        for move in range(starts[route], starts[route + 1]):
            chance, values = np.float32(chances[move]), reached[targets[move]]
            for node in range(len(total)):
                kept = keeps_best * best[node]
                best[node] = kept if kept > values[node] else values[node]
                total[node] += chance * best[node]

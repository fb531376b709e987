"""Knowledge in a game from memory, after cards may have been wrongly kept or removed.

Any set of suspects can then be left in play. A kept card leaves only with an answer that
contradicts it, so where one is in the way, a node also says which items have been answered.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fox_agents.outfoxed.solver.edges import Edges
from fox_agents.outfoxed.solver.knowledge import (
    Knowledge,
    answers,
    can_be_down,
    last_card_matters,
    most_clues,
    subsets,
)
from fox_agents.outfoxed.solver.turn_policy import Positions
from fox_envs.arrays import Ints
from fox_envs.engine.records import first_record
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import CARDS_A_REVEAL


class _Node(NamedTuple):
    possible: int
    up: int
    blanks: int
    kept: int
    answered: int


def listing_work(game: Outfoxed) -> int:
    """How many layouts of the cards and answers `Misjudged` goes through, at most."""
    suspects, items = len(game.rules.suspects), len(game.rules.items)
    histories = sum(math.comb(items, clues) for clues in range(most_clues(game) + 1))
    return int(3**suspects * suspects * histories)


class Misjudged:
    """Every node, with its edges. Later cards are judged rightly."""

    def __init__(self, game: Outfoxed) -> None:
        self._game, self._suspects = game, len(game.rules.suspects)
        self._wearers: list[int] = first_record(game.tables).wearers.tolist()
        self._items = range(len(game.rules.items))
        self._numbers = [
            {node: number for number, node in enumerate(sorted(set(self._layer_nodes(clues))))}
            for clues in range(most_clues(game) + 1)
        ]
        self.sizes = [len(layer) for layer in self._numbers]

    def nodes(self, at: Positions) -> Ints:
        columns = at.possible, at.up, at.blanks, at.kept, at.records["answered"]
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return np.array([self._numbers[at.clues][_node(*row)] for row in rows])

    def layer(self, clues: int) -> Knowledge:
        nodes = list(self._numbers[clues])
        cards = self._edges([self._revealed(node) for node in nodes], clues)
        is_last = clues + 1 == len(self._numbers)
        answered = [{} if is_last else self._answered(node, clues) for node in nodes]
        possible, up, blanks, kept, _ = np.array(nodes).T
        counts = np.bitwise_count([possible, up]).astype(np.int64)
        edges = cards, self._edges(answered, clues + 1)
        return Knowledge.of(self._game, counts[0], counts[1], blanks, *edges, kept)

    def _layer_nodes(self, clues: int) -> Iterator[_Node]:
        everyone = (1 << self._suspects) - 1
        for items in itertools.combinations(self._items, clues):
            groups = [everyone]
            for item in items:
                halves = self._wearers[item], ~self._wearers[item]
                groups = [each & half for each in groups for half in halves if each & half]
            for fitting in groups:
                others = everyone & ~fitting
                for kept in subsets(others * last_card_matters(self._game)).tolist():
                    yield from self._layouts(fitting, kept, sum(1 << item for item in items))

    def _layouts(self, fitting: int, kept: int, answered: int) -> Iterator[_Node]:
        may_be_down = can_be_down(self._game, np.arange(self._suspects + 1)).tolist()
        for possible in subsets(fitting)[1:].tolist():
            for up in subsets(possible).tolist():
                for blanks in range(self._suspects - (possible | kept).bit_count() + 1):
                    if may_be_down[(possible & ~up).bit_count() + blanks]:
                        yield _node(possible, up, blanks, kept, answered)

    def _revealed(self, node: _Node) -> dict[_Node, float]:
        pile = _members(node.possible & ~node.up) + [0] * node.blanks
        turned = min(len(pile), CARDS_A_REVEAL)
        following: dict[_Node, float] = defaultdict(float)
        for cards in itertools.combinations(pile, turned) if pile else []:
            up, blanks = node.up | sum(cards), node.blanks - cards.count(0)
            after = _node(node.possible, up, blanks, node.kept, node.answered)
            following[after] += 1 / math.comb(len(pile), turned)
        return following

    def _answered(self, node: _Node, clues: int) -> dict[_Node, float]:
        following: dict[_Node, float] = defaultdict(float)
        for fitting, item, chance in self._answers(node, clues):
            blanks = node.blanks + (node.possible & ~node.up & ~fitting).bit_count()
            possible, up, kept = node.possible & fitting, node.up & fitting, node.kept & fitting
            following[_node(possible, up, blanks, kept, node.answered | item)] += chance
        return following

    def _answers(self, node: _Node, clues: int) -> list[tuple[int, int, float]]:
        """Who fits each answer, its item as a set if that matters, and its chance."""
        if not node.kept:
            sets = answers(self._game, node.possible, clues)
            return [(left, 0, chance) for left, chance in sets.items()]
        ways = (len(self._items) - clues) * node.possible.bit_count()
        return [
            (half, 1 << item, (node.possible & half).bit_count() / ways)
            for item in self._items
            for half in (self._wearers[item], ~self._wearers[item])
            if node.possible & half and not node.answered >> item & 1
        ]

    def _edges(self, by_source: list[dict[_Node, float]], clues: int) -> Edges:
        sources = [source for source, targets in enumerate(by_source) for _ in targets]
        targets = [self._numbers[clues][node] for each in by_source for node in each]
        chances = [chance for each in by_source for chance in each.values()]
        run = np.array(sources, np.int64), np.array(targets, np.int64), np.array(chances)
        return Edges.of(len(by_source), [run])


def _node(possible: int, up: int, blanks: int, kept: int, answered: int) -> _Node:
    # With no possible suspect face down, the thief can be accused whatever else lies about.
    kept *= possible != up
    return _Node(possible, up, blanks, kept, answered * (kept != 0))


def _members(suspects: int) -> list[int]:
    return [1 << each for each in range(suspects.bit_length()) if suspects >> each & 1]

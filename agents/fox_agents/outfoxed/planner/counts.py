"""Knowledge as counts alone: possible suspects, face-up ones among them, and blanks."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fox_agents.outfoxed.solver.edges import Edges
from fox_agents.outfoxed.solver.knowledge import (
    CHOOSE,
    Knowledge,
    answers,
    can_be_down,
    most_clues,
    turning_chance,
)
from fox_agents.outfoxed.solver.turn_policy import Positions
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.records import first_record
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import CARDS_A_REVEAL, MAX_ITEMS

# Only the likeliest sets of possible suspects are followed from one clue to the next.
_MOST_SETS = 1000
_SMALL_SET = 3
# For misjudged cards, so many sets of each layer also lose their suspects one by one.
_THINNED_SETS = 40


class Kind(NamedTuple):
    """What the planner tells apart in sets of possible suspects."""

    size: int
    #: The items that split the set; counted only in small ones, where it decides when to guess.
    telling: int


class Counts:
    def __init__(self, game: Outfoxed, thinned: bool = False, kept: bool = False) -> None:
        """From memory, `thinned` adds the sets that wrongly removed cards leave.

        With `kept`, a wrongly kept card is taken to stay for good, so no card is ever the last.
        """
        self._is_thinned, self._has_kept = thinned, kept
        self._game, self._suspects = game, len(game.rules.suspects)
        self._wearers = first_record(game.tables).wearers[: len(game.rules.items)]
        self._narrowing = self._follow_clues()
        self._kinds = [np.array(list(layer)) for layer in self._narrowing]
        #: For each layer, whether it has a node for [kind, up, blanks], and its number.
        self._occurs = []
        for kinds in self._kinds:
            size, (up, blanks) = kinds[:, :1, None], np.indices((self._suspects + 1,) * 2)
            fits = (up <= size) & (size + blanks <= self._suspects)
            self._occurs.append(fits & can_be_down(game, size - up + blanks))
        self._numbers = [each.cumsum().reshape(each.shape) - 1 for each in self._occurs]
        self.layers = [self._layer(clues) for clues in range(len(self._narrowing))]

    def nodes(self, at: Positions) -> Ints:
        """Their numbers. An unlikely kind, which the layer lacks, gets the nearest."""
        sets, rows = np.unique(at.possible, return_inverse=True)
        kinds = self._kinds[at.clues]
        distances = np.abs(self._kinds_of(sets)[:, None] - kinds) @ [MAX_ITEMS + 1, 1]
        kind = distances.argmin(axis=1)[rows]
        size, down = kinds[kind, 0], np.bitwise_count(at.possible & ~at.up) + at.blanks
        up = np.bitwise_count(at.up).clip(size - down, self._suspects - down).clip(0, size)
        nodes: Ints = self._numbers[at.clues][kind, up, down - size + up]
        return nodes

    def _kinds_of(self, sets: Ints) -> Ints:
        wearing, size = sets[:, None] & self._wearers, np.bitwise_count(sets)
        telling = ((wearing != 0) & (wearing != sets[:, None])).sum(axis=1)
        return np.stack([size, telling * (size <= _SMALL_SET)], axis=1)

    def _follow_clues(self) -> list[dict[Kind, dict[Kind, float]]]:
        """By clues so far and kind: the chances of the next kind."""
        sets, layers = {(1 << self._suspects) - 1: 1.0}, []
        sets = self._thinned(sets)
        kind_of = self._named_kinds(sets)
        for clues in range(most_clues(self._game)):
            outcomes = {possible: answers(self._game, possible, clues) for possible in sets}
            kind_of |= self._named_kinds({left for each in outcomes.values() for left in each})
            following: defaultdict[int, float] = defaultdict(float)
            flows: defaultdict[Kind, dict[Kind, float]] = defaultdict(lambda: defaultdict(float))
            for possible, weight in sets.items():
                for left, chance in outcomes[possible].items():
                    following[left] += weight * chance
                    flows[kind_of[possible]][kind_of[left]] += weight * chance
            layers.append({kind: _shares(flow) for kind, flow in sorted(flows.items())})
            ranked = sorted(following.items(), key=lambda entry: -entry[1])
            one_of_each_kind = {kind_of[entry[0]]: entry for entry in reversed(ranked)}
            sets = dict([*ranked[:_MOST_SETS], *one_of_each_kind.values()])
            sets = self._thinned(sets)
            kind_of |= self._named_kinds(sets)
        return [*layers, {kind: {} for kind in sorted({kind_of[each] for each in sets})}]

    def _thinned(self, sets: dict[int, float]) -> dict[int, float]:
        """These sets, and if it is thinned, subsets of every size."""
        if not self._is_thinned:
            return sets
        rng, subsets = np.random.default_rng(0), {}
        drawn = rng.choice(list(sets), _THINNED_SETS).tolist()
        for possible in [max(sets, key=int.bit_count), *drawn]:
            left, members = possible, [n for n in range(self._suspects) if possible >> n & 1]
            for member in rng.permutation(members)[1:].tolist():
                left &= ~(1 << member)
                subsets[left] = sets[possible] / _THINNED_SETS
        return subsets | sets

    def _named_kinds(self, sets: Collection[int]) -> dict[int, Kind]:
        kinds = self._kinds_of(np.array(list(sets))).tolist()
        return dict(zip(sets, map(Kind._make, kinds), strict=True))

    def _layer(self, clues: int) -> Knowledge:
        kind, up, blanks = np.nonzero(self._occurs[clues])
        size = self._kinds[clues][kind, 0]
        hidden, cards, answered = size - up, [], []
        for count in range(CARDS_A_REVEAL + 1):
            chances, turned_blanks = turning_chance(hidden + blanks, blanks, count)
            chances = chances * CHOOSE[hidden, count]
            cards.append(self._edges(clues, chances, kind, up + count, blanks - turned_blanks))

        for number, later in enumerate([*self._narrowing, {}][clues + 1]):
            narrowing = np.array([each.get(later, 0) for each in self._narrowing[clues].values()])
            for later_up in range(later.size + 1):
                # Any of the possible suspects are as likely to be face up as any others.
                ways = CHOOSE[up, later_up] * CHOOSE[hidden, later.size - later_up]
                chances = narrowing[kind] * ways / CHOOSE[size, later.size].clip(min=1)
                later_blanks = blanks + hidden - (later.size - later_up)
                answered.append(self._edges(clues + 1, chances, number, later_up, later_blanks))
        edges = Edges.of(len(up), cards), Edges.of(len(up), answered)
        return Knowledge.of(self._game, size, up, blanks, *edges, self._has_kept)

    def _edges(self, clues: int, chances: Floats, *counts: Ints | int) -> tuple[Ints, Ints, Floats]:
        """An edge from each node that has a chance, to the node of that layer with these counts."""
        sources = np.flatnonzero(chances)
        place = tuple(np.broadcast_to(each, chances.shape)[sources] for each in counts)
        return sources, self._numbers[clues][place], chances[sources]


def _shares(weights: dict[Kind, float]) -> dict[Kind, float]:
    return {key: weight / sum(weights.values()) for key, weight in weights.items()}

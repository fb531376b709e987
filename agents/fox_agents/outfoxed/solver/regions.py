"""The easier game that the bound solves, in which the paw spaces of a region are all alike."""

import itertools
import math

import numpy as np

from fox_agents.outfoxed.solver.routes import NEVER, Map, Moves, reach_chances
from fox_envs.arrays import Floats, Ints
from fox_envs.games.outfoxed.game import Outfoxed

# Tuned on the standard board. Any regions give a true bound, and good ones a tight one.
_START_WEIGHT = 16
_NEXT_NEAREST = 0.5


class RegionMap(Map):
    """A place is a region, the start or *loose*. A key counts each region's used paw spaces.

    A hat that moves without finding a clue is loose, and its next matched search reaches anywhere.
    """

    def __init__(self, game: Outfoxed, regions: Ints) -> None:
        """`regions` has each paw space's region, numbered from 0 without gaps."""
        self._sizes = np.bincount(regions)
        count = len(self._sizes)
        super().__init__(game, places=count + 2, start=count)
        # The moves: to a clue in each region, and loose without one.
        self._destinations = np.array([*range(count), count + 1])
        self._steps = np.zeros((self._places, count + 1), np.int64)
        self._steps[:-1, :-1] = _least_steps(_hops(game), regions)
        self._units = np.cumprod([1, *self._sizes[:-1] + 1])

    def most_nodes(self, clues: int) -> int:
        """Counts the keys in which no region has more hats than used paw spaces."""
        players = self.game.rules.players
        # By [clues, hats not yet in a region].
        ways = np.zeros((len(self.game.board.paw_spaces) + 1, players + 1))
        ways[0, players] = 1
        for size in self._sizes:
            before, ways = ways, np.zeros_like(ways)
            for used, free in itertools.product(range(size + 1), range(players + 1)):
                for hats in range(min(used, free) + 1):
                    choices = math.comb(free, hats)
                    ways[used:, free - hats] += choices * before[: len(ways) - used, free]
        return int(ways[clues] @ 2 ** np.arange(players + 1))

    def moves(self, keys: Ints) -> Moves:
        used, steps = keys[:, None] // self._arrangements, self._steps[keys % self._places]
        steps[:, :-1][used // self._units % (self._sizes + 1) == self._sizes] = NEVER
        taken = np.append(self._units, 0)
        after = self._after(keys[:, None], self._destinations, used + taken)
        return Moves(steps, after, np.broadcast_to(taken > 0, steps.shape))


def divisions(game: Outfoxed) -> list[Ints]:
    """Each paw space's region, with 1, 2, 3... regions. Each division splits a region of the last.

    From one region for each paw space, it keeps joining the two that make searches least easier.
    """
    hops, reach = _hops(game), reach_chances(game)
    found: list[Ints] = [np.arange(len(game.board.paw_spaces))]
    for count in range(len(found[0]), 1, -1):
        regions = found[-1]
        joined = [
            np.where(regions == second, first, regions - (regions > second))
            for first, second in itertools.combinations(range(count), 2)
        ]
        found.append(min(joined, key=lambda each: _ease(hops, reach, each)))
    return found[::-1]


def _ease(hops: Ints, reach: Floats, regions: Ints) -> float:
    """How easily a search reaches the nearest few paw spaces, from where hats tend to stand."""
    origins = np.append(regions, regions.max() + 1)
    steps = _least_steps(hops, regions)[origins][:, regions]
    np.fill_diagonal(steps, NEVER)
    chances = reach[np.sort(steps)] @ _NEXT_NEAREST ** np.arange(len(regions))
    visits = np.append(reach[0] + reach[hops[-1]], reach[0] * _START_WEIGHT)
    return round(float(visits @ chances), 9)  # so that ties fall alike on every processor


def _hops(game: Outfoxed) -> Ints:
    """The steps from each paw space, and then from the start, to each other paw space."""
    board = game.board
    hops = board.distances[[*board.paw_spaces, board.start]][:, board.paw_spaces].astype(np.int64)
    np.fill_diagonal(hops, NEVER)
    return hops


def _least_steps(hops: Ints, regions: Ints) -> Ints:
    """The shortest hop from each region, and then from the start, into each region."""
    count = regions.max() + 1
    steps = np.full((count + 1, count), NEVER)
    np.minimum.at(steps, (np.append(regions, count)[:, None], regions), hops)
    return steps

"""Routes as one number for each hat: its *readiness*, about the chance that a search finds a clue.

It is 1 less the matched searches that the hat expects to waste, so it falls below 0 for a hat that
is far from any clue. The planner's tables have a few levels from 0 to 1, and it interpolates.
"""

import numpy as np

from fox_agents.outfoxed.solver.edges import Edges
from fox_agents.outfoxed.solver.routes import Routes
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.records import first_record
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import MAX_DISTANCE

LEVELS = 4
# Tuned by play. A far hat mostly leaves the searching to others, so more distance costs little.
_FAR_SLOPE = 0.12
# How many paw spaces each other hat is taken to have claimed.
_CLAIMS = 0.25


class Readiness:
    def __init__(self, game: Outfoxed) -> None:
        self._game, board = game, game.board
        self._paws_chances = first_record(game.tables).search_chance[1:]
        paws = board.paw_spaces
        #: [paw space, rank]: the steps to the other paw spaces, the nearest first.
        self._hops: Ints = np.sort(board.distances[np.ix_(paws, paws)], axis=1)[:, 1:]
        wasted = self._wasted_searches()
        # On a wide board, level 0 stands for as many wasted searches as the usual trip takes.
        trips = np.append(self._hops[:, :2], board.distances[board.start, paws].min())
        self._trip = max(float(wasted[trips].mean()), 1.0)
        wasted /= self._trip
        far = _FAR_SLOPE * (wasted - 1).clip(min=0)
        #: By the steps to a clue: how far readiness falls short of 1.
        self.shortfall: Floats = wasted.clip(max=1) + far / (1 + far)

    def routes(self, clues: int) -> Routes:
        """A node has a digit for each hat's level, the mover's lowest."""
        size = LEVELS**self._game.rules.players
        nodes, last_hat = np.arange(size), size // LEVELS
        others, level = np.divmod(nodes, LEVELS)
        finds = self._paws_chances.sum() * level / (LEVELS - 1)
        falls_short = self._paws_chances.sum() - finds
        moves = [
            (nodes, others + (LEVELS - 1) * last_hat, falls_short / self._trip),
            (nodes, others, falls_short * (1 - 1 / self._trip)),
        ]
        for later, chance in enumerate(self._levels_after_clue(clues + 1)):
            moves.append((nodes, size + others + later * last_hat, finds * chance))
        return Routes(others + level * last_hat, Edges.of(size, moves), chosen=False)

    def _wasted_searches(self) -> Floats:
        """By the steps to a clue: how many matched searches are expected to fall short of it."""
        wasted, chances = np.zeros(MAX_DISTANCE + 1), self._paws_chances
        for steps in range(2, len(wasted) if chances.any() else 0):
            short = chances[: steps - 1] / chances.sum()
            wasted[steps] = short @ (1 + wasted[steps - 1 : 0 : -1][: len(short)])
        return wasted

    def _levels_after_clue(self, clues: int) -> Floats:
        """The chance of each level for a hat whose clue has just made this many."""
        paws, others = self._hops.shape
        free = max(paws - clues - _CLAIMS * (self._game.rules.players - 1), 0) / max(others, 1)
        is_nearest_free = free * (1 - free) ** np.arange(others)
        level = (1 - self.shortfall[self._hops]).clip(min=0) * (LEVELS - 1)
        shares = (1 - np.abs(level[..., None] - np.arange(LEVELS))).clip(min=0)
        chances: Floats = (is_nearest_free @ shares).mean(axis=0)
        chances[0] += 1 - chances.sum()
        return chances

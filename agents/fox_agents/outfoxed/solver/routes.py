"""Where the hats stand and which paw spaces are used, in layers by the number of clues.

Hats are listed from the mover's on, so a node does not say whose turn it is.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from fox_agents.outfoxed.solver.edges import Edges
from fox_agents.outfoxed.solver.knowledge import most_clues
from fox_envs.arrays import Bools, Floats, Ints
from fox_envs.engine.records import first_record
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import MAX_DISTANCE, MAX_PAWS

UNLISTED = -1
NEVER = MAX_DISTANCE + 1


class Routes(NamedTuple):
    """One layer."""

    #: The node after a turn in which the mover's hat stays.
    passed: Ints
    #: Where a matched search leads: a node of this layer or, numbered on from those, of the next.
    moves: Edges
    #: If set, a move's chance is that of a throw which reaches it and the earlier ones but no later
    #: one, and the mover takes the best. Otherwise chance picks the move.
    chosen: bool


class Moves(NamedTuple):
    """By [node, move]."""

    steps: Ints
    keys: Ints
    finds_clue: Bools


class RouteIndex(NamedTuple):
    """One layer's nodes, by the move that leads to them."""

    #: The sets of used paw spaces, rising.
    used: Ints
    #: [used set, the other hats as digits, the space that the mover went to]; or UNLISTED.
    nodes: Ints


def reach_chances(game: Outfoxed) -> Floats:
    """By steps: the chance that a search is matched and reaches that far."""
    chances = np.zeros(NEVER + 1)
    chances[1 : MAX_PAWS + 1] = first_record(game.tables).search_chance[1:]
    return chances[::-1].cumsum()[::-1]


class Map(ABC):
    """A node's key has a digit for each hat's place, the mover's lowest, and then what is used."""

    def __init__(self, game: Outfoxed, places: int, start: int) -> None:
        self.game, self._places = game, places
        self._arrangements = places**game.rules.players
        self._opening = sum(start * places**hat for hat in range(game.rules.players))
        self._keys: list[Ints] = []

    @abstractmethod
    def moves(self, keys: Ints) -> Moves: ...

    @property
    def opening(self) -> int:
        return int(self.nodes(0, np.array(self._opening)))

    def nodes(self, clues: int, keys: Ints) -> Ints:
        return np.searchsorted(self.layer_keys(clues), keys)

    def layer_keys(self, clues: int) -> Ints:
        while len(self._keys) <= clues:
            self._keys.append(self._list_layer(len(self._keys)))
        return self._keys[clues]

    def layer(self, clues: int) -> Routes:
        keys = self.layer_keys(clues)
        passed = self.nodes(clues, self.passed(keys))
        if clues == most_clues(self.game):
            return Routes(passed, Edges.of(len(keys), []), chosen=True)
        moves = self.moves(keys)
        nearest_first = np.argsort(moves.steps, axis=1, kind="stable")
        steps, after, finds_clue = Moves._make(
            np.take_along_axis(each, nearest_first, 1) for each in moves
        )
        reach = reach_chances(self.game)
        chances = -np.diff(reach[steps], axis=1, append=0)
        rows, columns = np.nonzero(reach[steps])
        targets = self.targets(clues, after[rows, columns], finds_clue[rows, columns])
        edges = Edges.of(len(keys), [(rows, targets, chances[rows, columns])])
        return Routes(passed, edges, chosen=True)

    def targets(self, clues: int, after: Ints, finds_clue: Bools) -> Ints:
        """The nodes of these keys, as `Routes.moves` numbers them."""
        later = len(self.layer_keys(clues)) + self.nodes(clues + 1, after)
        return np.where(finds_clue, later, self.nodes(clues, after))

    def passed(self, keys: Ints) -> Ints:
        return self._after(keys, keys % self._places, keys // self._arrangements)

    def _after(self, keys: Ints, place: Ints, used: Ints) -> Ints:
        """The keys once the mover has gone to a place, and the turn has passed."""
        others = keys % self._arrangements // self._places
        after: Ints = (used * self._places + place) * (self._arrangements // self._places) + others
        return after

    def _list_layer(self, clues: int) -> Ints:
        """All the keys that play can reach with this many clues."""
        fresh = self._reached(self._keys[-1], True) if clues else np.array([self._opening])
        known = fresh = np.unique(fresh)
        while len(fresh):
            following = np.concatenate([self.passed(fresh), self._reached(fresh, False)])
            fresh = np.setdiff1d(following, known)
            known = np.union1d(known, fresh)
        return known

    def _reached(self, keys: Ints, with_clue: bool) -> Ints:
        moves, most_paws = self.moves(keys), first_record(self.game.tables).most_paws
        # The layers beyond a die without paws are out of reach, but must not be empty.
        reached: Ints = moves.keys[
            (moves.steps <= max(most_paws, 1)) & (moves.finds_clue == with_clue)
        ]
        return reached


class ExactMap(Map):
    """A place is a space, and a move goes to a space."""

    def __init__(self, game: Outfoxed) -> None:
        super().__init__(game, len(game.board.spaces), game.board.start)
        self._paw_bits = np.zeros(self._places, np.int64)
        self._paw_bits[game.board.paw_spaces] = 1 << np.arange(len(game.board.paw_spaces))

    def most_nodes(self, clues: int) -> int:
        return math.comb(len(self.game.board.paw_spaces), clues) * int(self._arrangements)

    def hats_and_used(self, keys: Ints) -> tuple[Ints, Ints]:
        """Each key's spaces by [key, hat], the mover's first, and its set of used paw spaces."""
        digits = self._places ** np.arange(self.game.rules.players)
        return keys[:, None] // digits % self._places, keys // self._arrangements

    def index(self, clues: int) -> RouteIndex:
        used, hats = np.divmod(self.layer_keys(clues), self._arrangements)
        sets, numbers = np.unique(used, return_inverse=True)
        others = self._arrangements // self._places
        nodes = np.full((len(sets), others, self._places), UNLISTED, np.int32)
        nodes[numbers, hats % others, hats // others] = np.arange(len(hats))
        return RouteIndex(sets, nodes)

    def moves(self, keys: Ints) -> Moves:
        used = keys[:, None] // self._arrangements
        return Moves(
            self.game.board.distances[keys % self._places].astype(np.int64),
            self._after(keys[:, None], np.arange(self._places), used | self._paw_bits),
            self._paw_bits & ~used != 0,
        )

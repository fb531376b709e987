"""What the team knows of the thief and the cards, in layers by the number of clues.

A node is the set of possible suspects, which of them are face up, and the number of *blanks*:
face-down cards of suspects who are no longer possible. Which markers are left needs no record: an
item that still splits the possible suspects has not been answered, and the others are alike.
"""

import itertools
import math
from collections import Counter
from typing import NamedTuple, TypeVar

import numpy as np

from fox_agents.outfoxed.solver.edges import Edges
from fox_envs.arrays import Bools, Floats, Ints
from fox_envs.engine.compiler import compiled
from fox_envs.engine.records import first_record
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import CARDS_A_REVEAL, MAX_SUSPECTS

Number = TypeVar("Number", int, Ints)

#: [n, k]: the ways to choose k of n cards.
CHOOSE = np.vectorize(math.comb)(*np.indices((MAX_SUSPECTS + 1, MAX_SUSPECTS + 1)))
_BLANK_BITS = MAX_SUSPECTS.bit_length()


class Knowledge(NamedTuple):
    """One layer. Its first node is the opening position, if it has no clue yet."""

    #: The chance that the best accusation is right; 1 where the game is won.
    guess: Floats
    #: The number of face-down cards.
    down: Ints
    #: A matched reveal.
    cards: Edges
    #: Answering one marker, which leads into the next layer.
    clues: Edges

    @classmethod
    def of(
        cls,
        game: Outfoxed,
        possible: Ints,
        up: Ints,
        blanks: Ints,
        cards: Edges,
        clues: Edges,
        kept: Ints | int = 0,
    ) -> "Knowledge":
        """From each node's numbers of possible suspects, of face-up ones and of blanks.

        `kept` is not 0 where an impossible suspect's card lies face up.
        """
        down = possible - up + blanks
        # The last card is compared with the thief.
        may_name = (up > 0) | (up + down == 1) & (kept == 0) | game.rules.accuse_unseen
        return cls(may_name / possible, down, cards, clues)


class NodeIndex(NamedTuple):
    """One layer's sets of possible suspects and its nodes' keys, both rising."""

    sets: Ints
    keys: Ints


def can_be_down(game: Outfoxed, down: Ints) -> Bools:
    """Whether reveals can leave this many cards face down."""
    can: Bools = (down == 0) | ((len(game.rules.suspects) - down) % CARDS_A_REVEAL == 0)
    return can


def last_card_matters(game: Outfoxed) -> bool:
    """Whether the last card can be one that could not have been accused."""
    return bool(can_be_down(game, np.array(1))) and not game.rules.accuse_unseen


def turning_chance(down: Ints, blanks: Ints, suspects: int) -> tuple[Floats, Ints]:
    """The chance that a reveal turns up just these possible suspects, and the blanks it adds."""
    turned = np.minimum(down, CARDS_A_REVEAL)
    with_them = turned - suspects
    ways = np.where(with_them < 0, 0, CHOOSE[blanks, with_them])
    return ways / CHOOSE[down, turned] * (down > 0), with_them


def most_clues(game: Outfoxed) -> int:
    return min(len(game.rules.items), len(game.board.paw_spaces))


def answers(game: Outfoxed, possible: int, clues: int) -> dict[int, float]:
    """The sets of suspects that the next clue may leave possible, with their chances."""
    wearers = first_record(game.tables).wearers[: len(game.rules.items)].tolist()
    halves = [
        half
        for wearing in wearers
        if 0 != possible & wearing != possible
        for half in (possible & wearing, possible & ~wearing)
    ]
    markers = len(wearers) - clues
    weights = Counter(halves)
    weights[possible] = markers - len(halves) // 2
    return {
        after: weight * after.bit_count() / (markers * possible.bit_count())
        for after, weight in weights.items()
        if weight > 0
    }


class Deductions:
    """The nodes of every layer. Making one lists only the sets of possible suspects."""

    def __init__(self, game: Outfoxed, most_nodes: float) -> None:
        """Listing stops once there are over `most_nodes`, and `is_complete` is then false."""
        self._game, self._suspects = game, len(game.rules.suspects)
        self._sets = [[(1 << self._suspects) - 1]]
        self._answers: list[list[dict[int, float]]] = []
        #: The number of nodes in each layer.
        self.sizes = [self._size(self._suspects)]
        while len(self._sets) <= most_clues(game) and sum(self.sizes) <= most_nodes:
            clues = len(self._answers)
            self._answers.append([answers(game, each, clues) for each in self._sets[-1]])
            self._sets.append(sorted({after for each in self._answers[-1] for after in each}))
            counts = Counter(each.bit_count() for each in self._sets[-1])
            self.sizes.append(sum(sets * self._size(count) for count, sets in counts.items()))
        self.is_complete = len(self._sets) > most_clues(game)
        self._keys: dict[int, Ints] = {}

    def nodes(self, clues: int, possible: Ints, up: Ints, blanks: Ints) -> Ints:
        """The numbers of the nodes with these sets of suspects and counts of blanks."""
        keys = node_key(np.searchsorted(self._sets[clues], possible), up, blanks)
        return np.searchsorted(self._layer_keys(clues), keys)

    def index(self, clues: int) -> NodeIndex:
        return NodeIndex(np.array(self._sets[clues], np.int64), self._layer_keys(clues))

    def layers(self) -> list[Knowledge]:
        return [self.layer(clues) for clues in range(len(self.sizes))]

    def cards(self, clues: int) -> tuple[Ints, Ints, Ints]:
        """Each node's set of possible suspects, its set of face-up ones and its blanks."""
        keys = self._layer_keys(clues)
        possible = np.array(self._sets[clues])[keys >> _BLANK_BITS + MAX_SUSPECTS]
        return possible, keys >> _BLANK_BITS & (1 << MAX_SUSPECTS) - 1, keys % (1 << _BLANK_BITS)

    def layer(self, clues: int) -> Knowledge:
        keys, (possible, up, blanks) = self._layer_keys(clues), self.cards(clues)
        numbers = keys >> _BLANK_BITS + MAX_SUSPECTS
        hidden = possible & ~up
        down = _count(hidden) + blanks

        cards = []
        for count in range(CARDS_A_REVEAL + 1):
            chances, turned_blanks = turning_chance(down, blanks, count)
            for suspects in itertools.combinations(range(self._suspects), count):
                turned = sum(1 << suspect for suspect in suspects)
                rows = np.flatnonzero((hidden & turned == turned) & (chances > 0))
                after = (keys[rows] | turned << _BLANK_BITS) - turned_blanks[rows]
                cards.append((rows, np.searchsorted(keys, after), chances[rows]))

        answered = []
        by_set = np.split(np.arange(len(keys)), np.flatnonzero(np.diff(numbers)) + 1)
        for rows in by_set if clues < len(self._answers) else []:
            for left, chance in self._answers[clues][numbers[rows[0]]].items():
                later_blanks = blanks[rows] + _count(hidden[rows] & ~left)
                targets = self.nodes(clues + 1, np.array(left), up[rows] & left, later_blanks)
                answered.append((rows, targets, np.full(len(rows), chance)))
        edges = Edges.of(len(keys), cards), Edges.of(len(keys), answered)
        return Knowledge.of(self._game, _count(possible), _count(up), blanks, *edges)

    def _size(self, possible: int) -> int:
        """The nodes of one set of this many possible suspects."""
        hidden, blanks = np.indices((possible + 1, self._suspects - possible + 1))
        return int(CHOOSE[possible, hidden][can_be_down(self._game, hidden + blanks)].sum())

    def _layer_keys(self, clues: int) -> Ints:
        if clues not in self._keys:
            runs = []
            for number, possible in enumerate(self._sets[clues]):
                blanks = np.arange(self._suspects - possible.bit_count() + 1)
                up = subsets(possible)[:, None]
                occurs = can_be_down(self._game, _count(possible & ~up) + blanks)
                runs.append(node_key(np.array(number), up, blanks)[occurs])
            self._keys[clues] = np.concatenate(runs)
        return self._keys[clues]


@compiled
def node_key(set_number: Number, up: Number, blanks: Number) -> Number:
    return (set_number << MAX_SUSPECTS | up) << _BLANK_BITS | blanks


def _count(sets: Ints) -> Ints:
    counts: Ints = np.bitwise_count(sets).astype(np.int64)
    return counts


def subsets(members: int) -> Ints:
    """In rising order."""
    found = np.zeros(1, np.int64)
    for member in range(members.bit_length()):
        if members >> member & 1:
            found = np.concatenate([found, found | 1 << member])
    return found

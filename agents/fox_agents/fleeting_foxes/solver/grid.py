"""How the solver numbers the positions of a race.

A table has one row for each square of the hen, within the track's period, and in that row one axis
for each fox, in the order in which the mover counts them. A fox never rests on a special square, so
an axis has a *spot* for each plain square, by rising gap, and one more for a gap of a lap and a
square, where the hunter can put a fox.
"""

import functools

import numpy as np

from fox_envs.arrays import Floats, Ints
from fox_envs.catalog import load_game
from fox_envs.engine.records import first_record
from fox_envs.games.fleeting_foxes.play import gap_after
from fox_envs.games.fleeting_foxes.rules import RaceRules

CAUGHT = -1
PASSED = -1


class Grid:
    def __init__(self, rules: RaceRules, symmetric: bool = True) -> None:
        """`symmetric` says that play is alike in every period of the track."""
        track, length = rules.track, len(rules.track)
        self.rules = rules
        self.symmetric = symmetric
        self.foxes = rules.foxes
        self.hens = rules.period if symmetric else length
        self.spots = track.count(".") + 1
        self.row_size: int = self.spots**self.foxes
        self.size = self.hens * self.row_size
        self.faces = np.array(rules.fox_faces)
        self.face_chances = _chances(rules.fox_die).astype(np.float32)
        self.hen_faces = sorted(set(rules.hen_die))
        self.hen_chances = _chances(rules.hen_die)

        #: [hen, spot]
        self.gaps = np.array(
            [
                [*(gap for gap in range(1, length + 1) if track[hen - gap] == "."), length + 1]
                for hen in range(self.hens)
            ]
        )
        #: [hen, gap]; PASSED where no fox can be.
        self.spot_of = np.full((self.hens, length + 2 + max(rules.hen_die)), PASSED)
        np.put_along_axis(self.spot_of, self.gaps, np.arange(self.spots), axis=1)

        #: The sets of moved foxes at which the mover has a choice.
        self.choice_points = [
            moved for moved in range(1 << self.foxes) if moved.bit_count() < self.foxes - 1
        ]

    @functools.cached_property
    def after_die(self) -> Ints:
        """[hen, face, spot]: where a die takes a fox, or CAUGHT."""
        race, length = first_record(load_game(self.rules).tables), len(self.rules.track)
        after = np.empty((self.hens, len(self.faces), self.spots), np.int64)
        for hen, face, spot in np.ndindex(after.shape):
            # A fox on the last spot has moved already, so any valid answer will do for it.
            gap = self.gaps[hen, min(spot, self.spots - 2)]
            later = gap_after(race, (hen - gap) % length, gap, self.faces[face])
            after[hen, face, spot] = self.spot_of[hen, later] if later else CAUGHT
        return after

    def after_hen(self, hen: int) -> Ints:
        """[face, spot]: a fox's spot once the hen has moved from this square, or PASSED."""
        after = np.empty((len(self.hen_faces), self.spots), np.int64)
        for face, pips in enumerate(self.hen_faces):
            gaps = self.gaps[hen] + pips
            spots = self.spot_of[(hen + pips) % self.hens, gaps]
            after[face] = np.where(gaps > len(self.rules.track), PASSED, spots)
        return after

    def wins(self, places_after_mover: int) -> Floats:
        """For each fox as the mover counts them: 1 if that player owns it."""
        owners = map(self.rules.owner, self.rules.foxes_from(0))
        return np.array([owner == places_after_mover for owner in owners], np.float32)

    def opening_value(self, table: Floats) -> float:
        hen = self.rules.hen_start % self.hens
        spot = self.spot_of[hen, self.rules.hen_start]
        return float(table[hen].reshape([self.spots] * self.foxes)[(spot,) * self.foxes])

    def new_table(self) -> Floats:
        return np.zeros((self.hens, self.row_size), np.float32)


def _chances(die: tuple[int, ...]) -> Floats:
    shares: Floats = np.unique(die, return_counts=True)[1] / len(die)
    return shares

"""The features of giving the die to a fox on any track, read from an observation with its rules."""

import itertools
from typing import NamedTuple

import numpy as np

from fox_agents.trained.legal_actions import LegalActions
from fox_agents.trained.move_features import MoveFeatures
from fox_envs import Rules
from fox_envs.arrays import Ints, Observations
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.games.fleeting_foxes.game import FleetingFoxes
from fox_envs.games.fleeting_foxes.records import MAX_PIPS, OUTLOOK

_BAND = 3
# A chance is known to the nearest twelfth, and a die's mean to the nearest sixth.
_CHANCES = 13
_MEANS = 6 * MAX_PIPS + 1
_FEATURES_A_FOX = 5


class _Fields(NamedTuple):
    free: int
    outlook: int
    outlook_after: int
    fox_die: int
    hen_die: int


class _Groups(NamedTuple):
    """Where each starts. The first five have a run for each kind of fox."""

    band: int
    gap: int
    catch_now: int
    catch_later: int
    passed: int
    fox_mean: int
    hen_mean: int


class TrackFeatures(MoveFeatures):
    """As `RaceFeatures`, but a fox's chances stand for its square, which is one track's."""

    def __init__(self, rules: Rules) -> None:
        game = FleetingFoxes.of(rules)
        race = game.rules
        owners = [race.owner(fox) for fox in race.foxes_from(0)]
        self._owners = np.array([race.players if each is None else each for each in owners])
        self._length, kinds = len(race.track), 2 * len(set(owners))
        gaps = self._length + 2
        sizes = [kinds * size for size in (gaps, gaps, _CHANCES, _CHANCES, _CHANCES)] + [_MEANS] * 2
        *starts, self.size = itertools.accumulate([0, *sizes])
        self._groups = _Groups(*starts)
        self._at = _Fields(*(game.layout.slices[name].start for name in _Fields._fields))
        self.widths = 2, race.foxes * _FEATURES_A_FOX
        self.prior = np.zeros(game.action_count, np.float32)

    def write(
        self, observations: Observations, legal: LegalActions, shared: Ints, own: Ints
    ) -> None:
        about = self._owners, self._length, self._at, self._groups
        _write(*about, observations, legal.starts, legal.actions, shared, own)


@compiled
def _rounded(value: float, count: int) -> int:
    """A policy may have edited the observations before it passed them on."""
    return min(max(int(value + 0.5), 0), count - 1)


@compiled
def _mean_and_highest(seen: Observations, die: int) -> tuple[float, int]:
    mean, highest = 0.0, 0
    for pips in range(1, MAX_PIPS + 1):
        mean += pips * seen[die + pips - 1]
        highest = pips if seen[die + pips - 1] > 0 else highest
    return mean, highest


@kernel
def _write(
    owners: Ints,
    length: int,
    at: _Fields,
    groups: _Groups,
    observations: Observations,
    starts: Ints,
    actions: Ints,
    shared: Ints,
    own: Ints,
) -> None:
    gaps = length + 2
    for row in range(len(observations)):
        seen = observations[row]
        hen_mean, hen_highest = _mean_and_highest(seen, at.hen_die)
        shared[row, 0] = groups.fox_mean + _rounded(
            6 * _mean_and_highest(seen, at.fox_die)[0], _MEANS
        )
        shared[row, 1] = groups.hen_mean + _rounded(6 * hen_mean, _MEANS)
        for move in range(starts[row], starts[row + 1]):
            for place in range(len(owners)):
                gets_die = place == actions[move]
                outlook = (at.outlook_after if gets_die else at.outlook) + OUTLOOK * place
                kind = 2 * owners[place] + int(gets_die or seen[at.free + place] == 0)
                gap = _rounded(seen[outlook] * (length + 1 + hen_highest), gaps)
                out = own[move, _FEATURES_A_FOX * place :]
                out[0] = groups.band + kind * gaps - -gap // _BAND
                out[1] = groups.gap + kind * gaps + gap
                for each, group in enumerate((groups.catch_now, groups.catch_later, groups.passed)):
                    chance = _rounded((_CHANCES - 1) * seen[outlook + 1 + each], _CHANCES)
                    out[2 + each] = group + kind * _CHANCES + chance

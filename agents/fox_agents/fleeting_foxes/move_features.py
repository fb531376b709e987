"""The features of giving the die to a fox, read from an observation."""

import numpy as np

from fox_agents.trained.legal_actions import LegalActions
from fox_agents.trained.move_features import CodedFeatures, MoveFeatures
from fox_envs import Rules
from fox_envs.arrays import Ints, Observations
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.games.fleeting_foxes.game import FleetingFoxes
from fox_envs.games.fleeting_foxes.records import OUTLOOK

# Neighbouring gaps share a feature, so that what is learnt of one carries over to the others.
_BAND = 3
_FEATURES_A_FOX = 3
# How much each trait counts: all of a fox's state, its square with its band, and each alone.
_SHARES = 0.35, 0.3, 1, 1, 1
_FIELDS = ("hen", "free", "outlook", "outlook_after")


class RaceFeatures(MoveFeatures):
    """Every fox as it would then stand: whose it is, whether it has moved, its gap and its square.

    Foxes of one owner share their features, and the die shows only in the gap that it leaves.
    """

    def __init__(self, rules: Rules) -> None:
        game = FleetingFoxes.of(rules)
        race = game.rules
        length, period = len(race.track), race.period
        owners = [race.owner(fox) for fox in race.foxes_from(0)]
        owner = np.array([race.players if each is None else each for each in owners])
        gaps = length + 2 + max(race.hen_die)
        place, moved, hen, gap = np.ogrid[: race.foxes, :2, :period, :gaps]
        kind, kinds = 2 * owner[place] + moved, 2 * len(set(owners))
        # With a gap of 0 the game is over, whatever the square.
        square = (hen - gap) % period * (gap > 0)
        features = np.broadcast_arrays(
            kind * gaps + -(-gap // _BAND),
            (kinds + kind) * gaps + gap,
            (2 * kinds + kind * period + square) * gaps + gap,
        )
        #: [place, moved, the hen's square in the period, gap]
        self._of_fox = np.stack(features, axis=-1).astype(np.uint32)
        self._length, self._at = length, tuple(game.layout.slices[name].start for name in _FIELDS)
        self.size, self.widths = kinds * (2 + period) * gaps, (0, race.foxes * _FEATURES_A_FOX)
        self.numbering = period, gaps
        self.prior = np.zeros(game.action_count, np.float32)

    def write(
        self, observations: Observations, legal: LegalActions, shared: Ints, own: Ints
    ) -> None:
        _write(self._of_fox, self._length, self._at, observations, legal.starts, legal.actions, own)

    def coded(self) -> CodedFeatures:
        return _CodedRaceFeatures(self)


class _CodedRaceFeatures(RaceFeatures, CodedFeatures):
    """Only a fox's last feature, which implies its others. An owner's foxes are a group."""

    def __init__(self, stored: RaceFeatures) -> None:
        vars(self).update(vars(stored))
        period, gaps = self.numbering
        self.stored_size, self.groups = stored.size, stored.size // (2 * (2 + period) * gaps)
        self.size, self.widths = self.groups * 2 * period * gaps, (0, len(stored._of_fox))
        skipped = np.uint32(self.stored_size - self.size)
        self._of_fox = stored._of_fox[..., -1:] - skipped
        # No fox has those of a gap of 0 on any square but the first.
        self.stands_for = np.repeat(skipped + np.arange(self.size, dtype=np.uint32)[:, None], 3, 1)
        self.stands_for[self._of_fox[..., 0]] = stored._of_fox

        moved, square, gap = np.indices((2, period, gaps)).reshape(3, -1)
        band = -(-gap // _BAND)
        traits = 2 * np.stack([square * gaps + gap, band * period + square, square, band, gap])
        sizes = traits.max(axis=1) + 2
        self.traits = (traits.T + moved[:, None] + sizes.cumsum() - sizes).astype(np.uint32, "C")
        self.shares = np.repeat(np.array(_SHARES, np.float32), sizes)


@kernel
def _write(
    of_fox: Ints,
    length: int,
    at: tuple[int, ...],
    observations: Observations,
    starts: Ints,
    actions: Ints,
    own: Ints,
) -> None:
    hen_at, free, outlook, outlook_after = at
    foxes, _, period, gaps, width = of_fox.shape
    for row in range(len(observations)):
        seen = observations[row]
        hen = int(seen[hen_at] * length + 0.5) % period
        for place in range(foxes):
            stays = _gap(seen[outlook + OUTLOOK * place], gaps)
            goes, moved = _gap(seen[outlook_after + OUTLOOK * place], gaps), seen[free + place] == 0
            for each in range(width):
                now, later = (
                    of_fox[place, int(moved), hen, stays, each],
                    of_fox[place, 1, hen, goes, each],
                )
                for move in range(starts[row], starts[row + 1]):
                    own[move, width * place + each] = later if place == actions[move] else now


@compiled
def _gap(share: float, gaps: int) -> int:
    """A policy may have edited the observations before it passed them on."""
    return min(max(int(share * (gaps - 1) + 0.5), 0), gaps - 1)

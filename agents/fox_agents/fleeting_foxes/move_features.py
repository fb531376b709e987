"""The features of giving the die to a fox, read from an observation."""

import numpy as np

from fox_agents.trained.legal_actions import LegalActions
from fox_agents.trained.move_features import MoveFeatures
from fox_envs import Rules
from fox_envs.arrays import Ints, Observations
from fox_envs.engine.compiler import kernel
from fox_envs.games.fleeting_foxes.game import FleetingFoxes
from fox_envs.games.fleeting_foxes.records import OUTLOOK

# Neighbouring gaps share a feature, so that what is learnt of one carries over to the others.
_BAND = 3
_FEATURES_A_FOX = 3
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
    foxes, _, period, gaps, _ = of_fox.shape
    for row in range(len(observations)):
        seen = observations[row]
        hen = int(seen[hen_at] * length + 0.5) % period
        for move in range(starts[row], starts[row + 1]):
            for place in range(foxes):
                gets_die = place == actions[move]
                share = seen[(outlook_after if gets_die else outlook) + OUTLOOK * place]
                moved = int(gets_die or seen[free + place] == 0)
                # A policy may have edited the observations before it passed them on.
                gap = min(max(int(share * (gaps - 1) + 0.5), 0), gaps - 1)
                features = of_fox[place, moved, hen, gap]
                for each in range(_FEATURES_A_FOX):
                    own[move, _FEATURES_A_FOX * place + each] = features[each]

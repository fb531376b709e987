"""The distribution over legal actions that a policy's last layer gives."""

import numpy as np

from fox_agents.trained.legal_actions import LegalActions
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import kernel

# Smaller chances would underflow on the way back, which is slow, and change no sum.
_LOWEST_LOG_ODDS = -40.0


class Softmax:
    def __init__(self, legal: LegalActions, scores: Floats) -> None:
        self.legal, self.entropy = legal, np.empty(legal.rows, np.float32)
        self.chances, self.log_chances = np.empty((2, legal.count), np.float32)
        _subtract_best(legal.starts, scores.reshape(legal.count), self.log_chances)
        # NumPy's works on machine vectors, and a compiled loop's does not.
        np.exp(np.maximum(self.log_chances, _LOWEST_LOG_ODDS, out=self.chances), out=self.chances)
        _normalise(legal.starts, self.chances, self.log_chances, self.entropy)

    def draw(self, luck: Floats) -> Ints:
        """For each row, and its luck in [0, 1), a place in the list of legal actions."""
        places = np.empty(self.legal.rows, np.int64)
        _draw(self.legal.starts, self.chances, luck.reshape(places.shape), places)
        return places

    def pass_back(self, taken: Ints, by_log_chance: Floats, by_entropy: Floats) -> Floats:
        """The gradient of the scores."""
        by_score, slopes = self.chances.copy(), (by_log_chance, by_entropy)
        _differentiate(self.legal.starts, self.log_chances, self.entropy, *slopes, by_score)
        by_score[taken] += slopes[0]
        return by_score


@kernel
def _subtract_best(starts: Ints, scores: Floats, log_odds: Floats) -> None:
    for row in range(len(starts) - 1):
        best = scores[starts[row]]
        for place in range(starts[row], starts[row + 1]):
            best = max(best, scores[place])
        for place in range(starts[row], starts[row + 1]):
            log_odds[place] = scores[place] - best


@kernel
def _normalise(starts: Ints, chances: Floats, log_chances: Floats, entropy: Floats) -> None:
    """Turn odds into chances."""
    for row in range(len(entropy)):
        total = weighted = np.float32(0)
        for place in range(starts[row], starts[row + 1]):
            total += chances[place]
            weighted += chances[place] * log_chances[place]
        share, log_total = np.float32(1) / total, np.log(total)
        entropy[row] = log_total - weighted * share
        for place in range(starts[row], starts[row + 1]):
            chances[place] *= share
            log_chances[place] -= log_total


@kernel
def _draw(starts: Ints, chances: Floats, luck: Floats, places: Ints) -> None:
    for row in range(len(places)):
        passed = 0.0
        for place in range(starts[row], starts[row + 1]):
            if passed <= luck[row] and chances[place] > 0:
                places[row] = place
            passed += chances[place]


@kernel
def _differentiate(
    starts: Ints,
    log_chances: Floats,
    entropy: Floats,
    by_log_chance: Floats,
    by_entropy: Floats,
    chances: Floats,
) -> None:
    """Turn the chances into the gradient, without the taken action's own term."""
    for row in range(len(entropy)):
        for place in range(starts[row], starts[row + 1]):
            surprise = log_chances[place] + entropy[row]
            chances[place] *= -by_log_chance[row] - by_entropy[row] * surprise

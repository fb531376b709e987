"""The distribution over legal actions that a policy's last layer gives."""

import math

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
        _normalise(legal.starts, scores, self.chances, self.log_chances, self.entropy)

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
def _normalise(
    starts: Ints, scores: Floats, chances: Floats, log_chances: Floats, entropy: Floats
) -> None:
    for row in range(len(entropy)):
        best, total, entropy[row] = scores[starts[row]], np.float32(0), 0
        for place in range(starts[row], starts[row + 1]):
            best = max(best, scores[place])
        for place in range(starts[row], starts[row + 1]):
            log_odds = scores[place] - best
            chances[place] = 0 if log_odds < _LOWEST_LOG_ODDS else math.exp(log_odds)
            total += chances[place]
        log_total = np.log(total)
        for place in range(starts[row], starts[row + 1]):
            chances[place] /= total
            log_chances[place] = scores[place] - best - log_total
            entropy[row] -= chances[place] * log_chances[place]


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

"""Sizing batches so that stopping in the middle of one loses little."""

import math

# A batch should take about this long.
SECONDS = 2.0
# Or this many times what its longest game would take alone. That is a few games of a slow agent,
# while one whose calls cost the same for any number of rows still gets whole batches.
_LONGEST_GAMES = 3
_GROWTH = 4


class Pace:
    """Starts with one game, since nothing is known of the agent's speed."""

    def __init__(self) -> None:
        self.size = 1
        self._quickest_step = math.inf

    def note(self, games: int, seconds: float, steps: int, quickest_step: float) -> None:
        """A batch of so many games took so long, in so many calls of the agent."""
        self._quickest_step = min(self._quickest_step, quickest_step)
        alone = steps * self._quickest_step if steps else 0.0
        allowed = max(SECONDS, _LONGEST_GAMES * alone)
        fitting = games * allowed / seconds if seconds else math.inf
        self.size = max(int(min(fitting, max(self.size, _GROWTH * games))), 1)

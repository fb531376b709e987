"""Agents that count their games, fail or cheat. Each plays as `random` does until then."""

import numpy as np

from fox_envs import Policy
from fox_envs.scripted import RandomPolicy


class Flaky(Policy):
    """Raises once it is asked about game `fails_at`."""

    def __init__(self, fails_at=None, error=TimeoutError):
        self.fails_at, self.error, self.games = fails_at, error, set()

    def act(self, decisions):
        if self.fails_at is not None and self.fails_at in decisions.games:
            raise self.error("no answer")
        self.games.update(decisions.games.tolist())
        return RandomPolicy().act(decisions)


class Cheat(Policy):
    """Gives `answer` in every third game."""

    def __init__(self, answer):
        self.answer = answer

    def act(self, decisions):
        actions = RandomPolicy().act(decisions).tolist()
        for row in np.flatnonzero(decisions.games % 3 == 0):
            actions[row] = self.answer
        return actions

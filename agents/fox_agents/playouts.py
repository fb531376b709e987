"""Real win rates, from games that are played on after a given move."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from fox_envs import Decisions, Policy
from fox_envs.arrays import Bools, Ints, Records
from fox_envs.engine.records import Ending
from fox_envs.playing.play_out import Deals, play_out
from fox_envs.scripted import RandomPolicy
from fox_envs.task import Task

Act: TypeAlias = Callable[[Decisions], Ints]


class _Acting(Policy):
    def __init__(self, act: Act) -> None:
        self._act = act

    def act(self, decisions: Decisions) -> Ints:
        return self._act(decisions)


class Playouts:
    """Seeded games under one rule set."""

    def __init__(self, task: Task[Any], seed: int) -> None:
        self._task, self._rng = task, np.random.default_rng(seed)

    def straying(self, act: Act, share: float) -> Act:
        """The same player, with this share of its moves made at random."""

        def stray(decisions: Decisions) -> Ints:
            strays = self._rng.random(len(decisions)) < share
            luck = Decisions(decisions.game, decisions.records, self._rng.random(len(decisions)))
            return np.where(strays, RandomPolicy().act(luck), act(decisions))

        return stray

    def positions(self, act: Act, games: int) -> Records:
        """Every position at which the player decides in so many games, in a random order."""
        seen = [np.zeros(0, np.uint8)]

        def note(rows: Ints, decisions: Decisions, actions: Ints) -> None:
            seen.append(decisions.records.view(np.uint8))

        ended = play_out(self._task, _Acting(act), self._deals(games), watch=note)
        records = np.concatenate(seen).view(ended.states.dtype)
        return records.take(self._rng.permutation(len(records)))

    def wins(self, records: Records, actions: Ints, act: Act) -> Bools:
        """Whether each mover wins a game in which it takes that action, and then follows `act`."""
        deals = self._deals(len(records))
        ended = play_out(self._task, _Acting(act), deals, positions=records, first_actions=actions)
        won: Bools = ended.results["outcome"] == Ending.WIN.value
        return won

    def _deals(self, games: int) -> Deals:
        return Deals(int(self._rng.integers(1 << 62)), np.arange(games))

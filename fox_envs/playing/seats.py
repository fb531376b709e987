"""The players of the seats that a batch's caller does not hold."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fox_envs.arrays import Ints, Records
from fox_envs.calls import Calls
from fox_envs.engine.plan import Script
from fox_envs.playing.player import Player
from fox_envs.policy import checked_manner
from fox_envs.scripted import script_of
from fox_envs.settings.rules import MAX_PLAYERS, Rules
from fox_envs.task import Task


class OtherSeats:
    def __init__(self, task: Task[Any], size: int) -> None:
        self._seats, self._role, self._others = task.rules.players, task.role, task.others
        self._players = [
            Player(each, task.game, size, place=place)
            for place, each in enumerate(task.others.distinct, start=1)
        ]
        #: By places after the caller's seat: a number in `_players`.
        self._numbers = np.array([0, *map(task.others.place_of, task.others)]) - 1
        self.read_stories = any(policy.reads_story for policy in task.others)

    @property
    def manners(self) -> list[str]:
        """In turn order, from the seat after the caller's."""
        return [checked_manner(policy) for policy in self._others]

    def note_calls_in(self, calls: Calls) -> None:
        for player in self._players:
            player.calls = calls

    def scripts(self, own: Script) -> Ints:
        """As `Plan.script`."""
        in_order = [own, *map(script_of, self._others)] + [own] * MAX_PLAYERS
        seats = range(MAX_PLAYERS)
        by_seat = [[in_order[(mover - seat) % self._seats] for mover in seats] for seat in seats]
        return np.array([[own] * MAX_PLAYERS, *by_seat], np.uint8)

    def check(self, rule_sets: Sequence[Rules]) -> None:
        for player in self._players:
            player.policy.check_all(rule_sets)

    def forget(self, rows: Ints) -> None:
        for player in self._players:
            player.forget(rows)

    def to_move(self, states: Records, slots: Records, rows: Ints) -> Iterator[tuple[Player, Any]]:
        """Each one, with the places in `rows` where it is their turn."""
        if len(self._players) == 1:
            yield self._players[0], slice(None)
            return
        numbers = self._numbers[(states["player"][rows] - slots["seat"][rows]) % self._seats]
        for number in np.unique(numbers):
            yield self._players[number], np.flatnonzero(numbers == number)

    def named(self, states: Records, slots: Records, row: int) -> str:
        ((player, _),) = self.to_move(states, slots, np.array([row]))
        return f"{self._role} {player.policy.name}"

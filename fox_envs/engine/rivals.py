"""Who holds the seats of a batch that its caller does not."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fox_envs.arrays import Ints, Records
from fox_envs.engine.game import Game
from fox_envs.engine.partners import in_turn
from fox_envs.engine.plan import Script
from fox_envs.engine.player import Player
from fox_envs.engine.scripted import script_of
from fox_envs.policy import Policy, checked_manner
from fox_envs.settings.rules import MAX_PLAYERS, Rules


class Rivals:
    """An opponent in all of them, or partners; or nobody, if the caller holds every seat."""

    def __init__(self, others: Policy | None, game: Game[Any], size: int) -> None:
        self._seats, self._role = game.rules.players, "partner" if game.cooperative else "opponent"
        self._in_turn = in_turn(others, self._seats)
        distinct = {id(policy): policy for policy in self._in_turn}
        self._players = [
            Player(each, game, size, keeps_seats_apart=True) for each in distinct.values()
        ]
        #: By places after the caller's seat: a number in `_players`.
        self._numbers = np.array([-1, *(list(distinct).index(id(each)) for each in self._in_turn)])
        self.read_stories = any(policy.reads_story for policy in self._in_turn)

    @property
    def manners(self) -> list[str]:
        """In turn order, from the seat after the caller's."""
        return [checked_manner(policy) for policy in self._in_turn]

    @property
    def replies(self) -> Ints:
        """As `Player.replies`, for all of them together."""
        return sum((player.replies for player in self._players), np.zeros(3, np.int64))

    def scripts(self, own: Script) -> Ints:
        """As `Plan.script`."""
        in_order = [own, *map(script_of, self._in_turn)] + [own] * MAX_PLAYERS
        seat, mover = np.ogrid[:MAX_PLAYERS, :MAX_PLAYERS]
        return np.vstack([[own] * MAX_PLAYERS, np.take(in_order, (mover - seat) % self._seats)])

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

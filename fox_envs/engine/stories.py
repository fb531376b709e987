"""What has happened so far in each game of a batch, in words."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fox_envs.arrays import Ints, Records
from fox_envs.engine import position_kernels
from fox_envs.engine.game import Game
from fox_envs.state import State


class Story:
    """Plays a copy of one game, since the engine keeps nothing between two decisions."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.events: list[str] = []

    def play(self, action: int, key: np.uint64) -> None:
        state, game = self._state, self._state.game
        action = position_kernels.played_action.of(type(game))(game.tables, state.record, action)
        self.events += state.tell(action)
        state.apply(action)
        self.deal(key)

    def deal(self, key: np.uint64) -> None:
        state, game = self._state, self._state.game
        while state.is_chance:
            outcome = position_kernels.keyed_outcome.of(type(game))(game.tables, state.record, key)
            self.events += state.tell(outcome)
            state.force(outcome)


class Stories:
    """It must be told of every action, so the engine may play no script by itself."""

    def __init__(self) -> None:
        self.by_row: dict[int, Story] = {}

    def follow(
        self,
        rows: Ints,
        actions: Ints,
        before: Records,
        slots: Records,
        game_of: Callable[[int], Game[Any]],
    ) -> None:
        """After these actions were played. `before` holds those rows' slots as they were."""
        for row, action, earlier in zip(rows.tolist(), actions.tolist(), before, strict=True):
            key = slots["key"][row]
            if slots["next_game"][row] == earlier["next_game"]:
                self.by_row[row].play(action, key)
            else:
                self.by_row[row] = Story(State(game_of(row).rules))
                self.by_row[row].deal(key)

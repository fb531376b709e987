"""What has happened so far in each game of a batch, in words."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fox_envs.arrays import Ints, Records
from fox_envs.engine import position_kernels
from fox_envs.engine.game import Game
from fox_envs.engine.plan import Seating
from fox_envs.engine.records import first_record
from fox_envs.state import State


def recap(state: State) -> list[str]:
    """The story of a game that is joined midway: what its table no longer shows."""
    if not (state.game.hides_the_past and state.record["decisions"][0]):
        return []
    return [f"From earlier turns: {state.game.deductions(first_record(state.record))}."]


class Story:
    """Plays a copy of one game, since the engine keeps nothing between two decisions."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.events = recap(state)

    def play(self, action: int, key: np.uint64) -> None:
        state, game = self._state, self._state.game
        action = position_kernels.played_action.of(type(game))(game.tables, state.record, action)
        self.events += state.tell(action)
        state.apply(action)
        self.deal(key)

    def deal(self, key: np.uint64) -> None:
        state, game = self._state, self._state.game
        while state.is_chance:
            outcome = position_kernels.dealt_outcome.of(type(game))(game.tables, state.record, key)
            self.events += state.tell(outcome)
            state.force(outcome)


class Stories:
    """It must be told of every action, so the engine may play no script by itself."""

    def __init__(self, rivals: Sequence[str]) -> None:
        self.by_row: dict[int, Story] = {}
        #: The `Policy.manner` of the caller, and of each seat after the caller's.
        self.manners = ["", *rivals]

    def others(self, game: Game[Any], caller: int, reader: int) -> dict[int, str]:
        """A row of `Decisions.others`, where the caller and the reader have these seats."""
        seats = [seat for seat in range(game.rules.players) if seat != reader]
        if caller == Seating.EVERY:
            return {} if game.cooperative else dict.fromkeys(seats, "")
        return {seat: self.manners[(seat - caller) % game.rules.players] for seat in seats}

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

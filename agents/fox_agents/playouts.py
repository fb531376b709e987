"""Real win rates, from games that are played on after a given move."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from fox_envs import Decisions, Policy
from fox_envs.arrays import Bools, Ints, Records
from fox_envs.engine.batch import Batch
from fox_envs.engine.game import Game
from fox_envs.engine.plan import Seating, Stage
from fox_envs.engine.records import Ending
from fox_envs.engine.scripted import RandomPolicy

Act: TypeAlias = Callable[[Decisions], Ints]


class Playouts:
    """Seeded games of one seat, or of a team if `opponent` is None. Nobody may have a memory."""

    def __init__(self, game: Game[Any], opponent: Policy | None, seed: int) -> None:
        self._game, self._opponent = game, opponent
        self._rng = np.random.default_rng(seed)

    def straying(self, act: Act, share: float) -> Act:
        """The same player, with this share of its moves made at random."""

        def stray(decisions: Decisions) -> Ints:
            strays = self._rng.random(len(decisions)) < share
            luck = Decisions(self._game, decisions.records, self._rng.random(len(decisions)))
            return np.where(strays, RandomPolicy().act(luck), act(decisions))

        return stray

    def positions(self, act: Act, games: int) -> Records:
        """Every position at which a player decides in so many games, in a random order."""
        batch, seen = self._dealt(games), []

        def note(decisions: Decisions) -> Ints:
            seen.append(decisions.records.view(np.uint8))
            return act(decisions)

        self._finish(batch, note)
        records = np.concatenate([np.zeros(0, np.uint8), *seen]).view(batch.states.dtype)
        return records.take(self._rng.permutation(len(records)))

    def wins(self, records: Records, actions: Ints, act: Act) -> Bools:
        """Whether each mover wins a game in which it takes that action, and then follows `act`."""
        batch, seats = self._dealt(len(records)), records["player"]
        batch.states[:] = records
        batch.slots["stage"], batch.results["seat"] = Stage.PLAYING, seats
        if self._opponent is not None:
            batch.slots["seat"] = seats
        batch.step(batch.all_rows, actions, *batch.new_outputs(observing=False))
        self._finish(batch, act)
        is_winner = batch.states["winners"] >> seats & 1 == 1
        won: Bools = is_winner & (batch.states["ending"] == Ending.WIN.value)
        return won

    def _dealt(self, games: int) -> Batch:
        seating = Seating.EVERY if self._opponent is None else Seating.ROTATING
        batch = Batch(
            self._game.rules,
            games,
            seating=seating,
            opponent=self._opponent,
            illegal="raise",
            skip_unplayed=False,
        )
        batch.seed(batch.all_rows[:1], [int(self._rng.integers(1 << 62))])
        batch.slots["seed"], batch.slots["next_game"] = batch.slots["seed"][0], batch.all_rows
        batch.reset(batch.all_rows, *batch.new_outputs(observing=False))
        return batch

    def _finish(self, batch: Batch, act: Act) -> None:
        rows, scratch = batch.all_rows, batch.new_outputs(observing=False)
        while len(rows := rows[batch.slots["stage"][rows] != Stage.FINISHED.value]):
            decisions = Decisions.of_records(self._game, batch.states.take(rows))
            batch.step(rows, act(decisions), *scratch)

"""Playing a range of evaluation games to their end."""

from typing import Any

import numpy as np

from fox_envs import Decisions, Policy
from fox_envs.arrays import Ints
from fox_envs.engine.batch import Batch
from fox_envs.engine.chance import FIRST_EVALUATION_GAME
from fox_envs.engine.drive import Seating, Stage
from fox_envs.engine.game import Game
from fox_envs.engine.player import Player, require_legal
from fox_train.evaluation.judge import Verdict

# A multiple of every player count, so that evaluation game i is played from seat i % players.
FIRST_GAME = FIRST_EVALUATION_GAME + -FIRST_EVALUATION_GAME % 12


class GameRunner:
    """Plays one agent's games, up to `size` at a time. Illegal actions raise."""

    def __init__(
        self, game: Game[Any], agent: Policy, opponent: Policy | None, seed: int, size: int
    ) -> None:
        self._batch = Batch(
            game,
            size,
            seating=Seating.EVERY if game.cooperative else Seating.ROTATING,
            opponent=opponent,
            illegal="raise",
            skip_unplayed=False,
        )
        self._batch.seed(self._batch.all_rows, [seed] * size)
        self._outputs = self._batch.new_outputs(observing=False)
        self._player = Player(agent, game, size)

    def outcomes(self, first: int, count: int, verdict: Verdict | None = None) -> Ints:
        """How games `first` to `first + count - 1` end for the agent."""
        batch = self._batch
        rows = batch.all_rows[:count]
        # A verdict needs every decision, so the engine may not play a baseline by itself.
        batch.play_for_caller(self._player.policy if verdict is None else None)
        batch.slots["next_game"][:count] = FIRST_GAME + first + rows
        batch.reset(rows, *self._outputs)
        while len(rows := rows[batch.slots["stage"][rows] != Stage.FINISHED.value]):
            self._step(rows, verdict)
        return batch.results["outcome"][:count].astype(np.int64)

    def _step(self, rows: Ints, verdict: Verdict | None) -> None:
        batch = self._batch
        actions = self._player.decide(batch.states, batch.slots, rows)
        records = batch.states.take(rows)
        require_legal(self._player.policy, batch.game, records, actions)
        if verdict is not None:
            verdict.watch(rows, Decisions.of_records(batch.game, records), actions)
        batch.step(rows, actions, *self._outputs)

"""Playing a range of evaluation games to their end."""

import math
import time
from typing import Literal, TypeAlias

import numpy as np

from fox_envs import Decisions, Policy, Rules
from fox_envs.arrays import Ints
from fox_envs.catalog import load_game
from fox_envs.engine.batch import Batch
from fox_envs.engine.chance import FIRST_EVALUATION_GAME
from fox_envs.engine.plan import Seating, Stage
from fox_envs.engine.player import NO_ACTION, are_legal, require_legal
from fox_train.evaluation.endings import FORFEIT
from fox_train.evaluation.judge import Verdict

Illegal: TypeAlias = Literal["raise", "forfeit"]
Party: TypeAlias = Literal["agent", "opponent", "partner", "judge"]


def no_replies() -> Ints:
    return np.zeros((2, 3), np.int64)


class GameRunner:
    """Plays one agent's games, up to `size` at a time. An opponent's illegal move always raises."""

    def __init__(
        self,
        rules: Rules,
        agent: Policy,
        opponent: Policy | None,
        seed: int,
        size: int,
        forfeits: bool,
    ) -> None:
        self.rules, self._game = rules, load_game(rules)
        self._agent, self._opponent = agent, opponent
        self._seed, self._size, self._forfeits = seed, size, forfeits
        self._is_set_up = False
        self._others: Party = "partner" if self._game.cooperative else "opponent"
        #: Whose code is running or, after an error, raised it.
        self.at_work: Party = "agent"
        #: Of the last batch: the agent's decisions in its longest game, and the seconds that the
        #: quickest of those steps took.
        self.steps, self.quickest_step = 0, math.inf

    def outcomes(self, first: int, count: int, verdict: Verdict | None = None) -> Ints:
        """How games `first` to `first + count - 1` end for the agent."""
        if not self._is_set_up:
            self._set_up()
        batch = self._batch
        rows = batch.all_rows[:count]
        # A verdict needs every decision, so the engine may not play a baseline by itself.
        batch.play_for_caller(self._agent if verdict is None else None)
        batch.slots["next_game"][:count] = FIRST_EVALUATION_GAME + first + rows
        self.at_work = self._others
        batch.reset(rows, *self._outputs)
        self.steps, self.quickest_step = 0, math.inf
        while len(rows := rows[batch.slots["stage"][rows] != Stage.FINISHED.value]):
            started = time.perf_counter()
            self._step(rows, verdict)
            self.steps += 1
            self.quickest_step = min(self.quickest_step, time.perf_counter() - started)
        return batch.results["outcome"][:count].astype(np.int8)

    def replies(self) -> Ints:
        """So far, as `Decisions.replies`: a row for the agent, and one for the other seats."""
        if not self._is_set_up:
            return no_replies()
        return np.stack([self._player.replies, self._batch.rivals_replies])

    def _set_up(self) -> None:
        """This asks both sides for their memory, so it can fail as a move can."""
        self.at_work = self._others
        self._batch = Batch(
            self.rules,
            self._size,
            seating=Seating.EVERY if self._opponent is None else Seating.ROTATING,
            opponent=self._opponent,
            illegal="raise",
            skip_unplayed=False,
        )
        self._batch.seed(self._batch.all_rows, [self._seed] * self._size)
        self._outputs = self._batch.new_outputs(observing=False)
        self.at_work = "agent"
        self._player = self._batch.seat(self._agent, lenient=self._forfeits)
        self._is_set_up = True

    def _step(self, rows: Ints, verdict: Verdict | None) -> None:
        batch = self._batch
        self.at_work = "agent"
        actions = batch.decide(self._player, rows)
        records = batch.states.take(rows)
        if self._forfeits:
            actions[~are_legal(self._game, records, actions)] = NO_ACTION
        else:
            require_legal(self._agent, self._game, records, actions)
        if verdict is not None:
            self.at_work = "judge"
            verdict.watch(rows, Decisions.of_records(self._game, records), actions)
        if self._forfeits:
            lost = actions == NO_ACTION
            batch.give_up(rows[lost])
            batch.results["outcome"][rows[lost]] = FORFEIT
            rows, actions = rows[~lost], actions[~lost]
        self.at_work = self._others
        batch.step(rows, actions, *self._outputs)

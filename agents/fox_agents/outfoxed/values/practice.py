"""Value learning for Outfoxed!, with the known odds in its targets.

Games are played one turn at a time. The target for the start of a turn is the value of its best
choice, which is a mean over every throw, card and answer. So targets carry no luck.
"""

import numpy as np
from numpy.random import Generator

from fox_agents.outfoxed.values.inputs import OutfoxedInputs
from fox_agents.outfoxed.values.turn import turn_values
from fox_agents.trained.values import Student
from fox_envs import Rules, State, States
from fox_envs.arrays import Floats, Ints
from fox_envs.games.outfoxed.records import FIRST_ACCUSATION, Phase
from fox_envs.task import Task

_OPENINGS = 4096


class OutfoxedPractice:
    def __init__(self, task: Task[Rules], games: int, rng: Generator) -> None:
        self._rng = rng
        self._inputs = OutfoxedInputs(task.rules)
        self._game = self._inputs.game
        self._openings = States.of([State(task.rules)] * _OPENINGS)
        self._deal(self._openings)
        self._positions = self._openings[rng.choice(_OPENINGS, games)]

    def step(self, student: Student, exploration: float) -> float:
        positions = self._positions
        values = turn_values(self._inputs, student.network(), positions.records)
        choices = np.where(positions.action_masks(), values, -1)[:, : self._game.first_move]
        error = student.fit(self._inputs(positions.records), choices.max(axis=1, keepdims=True))

        # An accusation's value is known, so there is nothing to explore in one.
        positions.apply(self._chosen(choices, exploration, among=FIRST_ACCUSATION))
        self._deal(positions)
        moving = positions.records["phase"] == Phase.MOVE.value
        movers = positions[moving]
        moves = np.where(movers.action_masks(), values[moving], -1)
        movers.apply(self._chosen(moves, exploration, among=self._game.action_count))
        self._deal(movers)
        positions[moving] = movers

        over = np.flatnonzero(positions.is_over)
        positions[over] = self._openings[self._rng.choice(_OPENINGS, len(over))]
        return error

    def _chosen(self, values: Floats, exploration: float, among: int) -> Ints:
        """The best action, or at times any legal one of the first few. Illegal ones have −1."""
        actions: Ints = values.argmax(axis=1)
        legal = values[:, :among] >= 0
        rows = np.flatnonzero((self._rng.random(len(values)) < exploration) & legal.any(axis=1))
        actions[rows] = (legal[rows] + self._rng.random((len(rows), among))).argmax(axis=1)
        return actions

    def _deal(self, positions: States) -> None:
        """Play chance from the learner's own generator."""
        outcomes = np.zeros(len(positions), np.int64)
        while (due := positions.is_chance).any():
            totals = positions[due].chances().cumsum(axis=1)
            luck = self._rng.random((len(totals), 1))
            outcomes[due] = (totals > luck * totals[:, -1:]).argmax(axis=1)
            positions.force(outcomes, where=due)

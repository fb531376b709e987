"""Value learning for Outfoxed!, with the known odds in its targets.

Games are played one turn at a time. The target for the start of a turn is the value of its best
choice, which is a mean over every throw, card and answer. So targets carry no luck.
"""

import numpy as np
from numpy.random import Generator

from fox_agents.outfoxed.values.inputs import CaseInputs
from fox_agents.outfoxed.values.turn import turn_values
from fox_agents.trained.values import SparseNetwork, Student
from fox_envs import Decisions, Policy, Rules, State
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine.records import Ending
from fox_envs.engine.successors import chances_of, played
from fox_envs.games.outfoxed.records import FIRST_ACCUSATION, Phase

_OPENINGS = 4096


class OutfoxedPractice:
    def __init__(self, rules: Rules, rival: Policy | None, games: int, rng: Generator) -> None:
        self._rng = rng
        self._inputs = CaseInputs(rules)
        self._game = self._inputs.game
        self._openings = self._dealt(State(rules).record.repeat(_OPENINGS))
        self._positions = rng.choice(self._openings, games)

    def step(self, student: Student, exploration: float) -> float:
        positions = self._positions
        values = turn_values(self._inputs, SparseNetwork(student.layers()), positions)
        masks = Decisions.of_records(self._game, positions).masks
        choices = np.where(masks, values, -1)[:, : self._game.first_move]
        error = student.fit(self._inputs(positions), choices.max(axis=1, keepdims=True))

        # An accusation's value is known, so there is nothing to explore in one.
        actions = self._chosen(choices, exploration, among=FIRST_ACCUSATION)
        positions = self._dealt(played(self._game, positions, actions))
        moving = np.flatnonzero(positions["phase"] == Phase.MOVE.value)
        movers = positions.take(moving)
        moves = np.where(Decisions.of_records(self._game, movers).masks, values[moving], -1)
        actions = self._chosen(moves, exploration, among=self._game.action_count)
        positions[moving] = self._dealt(played(self._game, movers, actions))

        over = np.flatnonzero(positions["ending"] != Ending.NOT_YET.value)
        positions[over] = self._rng.choice(self._openings, len(over))
        self._positions = positions
        return error

    def _chosen(self, values: Floats, exploration: float, among: int) -> Ints:
        """The best action, or at times any legal one of the first few. Illegal ones have −1."""
        actions: Ints = values.argmax(axis=1)
        legal = values[:, :among] >= 0
        rows = np.flatnonzero((self._rng.random(len(values)) < exploration) & legal.any(axis=1))
        actions[rows] = (legal[rows] + self._rng.random((len(rows), among))).argmax(axis=1)
        return actions

    def _dealt(self, positions: Records) -> Records:
        """Play chance, in place, until a player is to move or the game is over."""
        rows = np.arange(len(positions))
        while True:
            totals = chances_of(self._game, positions.take(rows)).cumsum(axis=1)
            rows, totals = rows[totals[:, -1] > 0], totals[totals[:, -1] > 0]
            if not len(rows):
                return positions
            outcomes = (totals > self._rng.random((len(rows), 1)) * totals[:, -1:]).argmax(axis=1)
            positions[rows] = played(self._game, positions.take(rows), outcomes)

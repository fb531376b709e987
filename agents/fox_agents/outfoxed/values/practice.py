"""Value learning for Outfoxed!, with the known odds in its targets.

Games are played one turn at a time. The target for the start of a turn is the value of its best
choice, which is a mean over every throw, card and answer. So targets carry no luck.
"""

import numpy as np
from numpy.random import Generator

from fox_agents.outfoxed.values.inputs import OutfoxedInputs
from fox_agents.outfoxed.values.turn import turn_values
from fox_agents.trained.sparse_network import SparseNetwork
from fox_agents.trained.values import Lesson
from fox_envs import Rules, State, States
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.records import NONE
from fox_envs.games.outfoxed.records import FIRST_ACCUSATION, Phase
from fox_envs.task import Task

_OPENINGS = 4096
_SEEDS = 2**63


class OutfoxedPractice:
    def __init__(self, task: Task[Rules], games: int, rng: Generator) -> None:
        self._rng = rng
        self._inputs = OutfoxedInputs(task.rules)
        self._game = self._inputs.game
        self._openings = States.of([State(task.rules)] * _OPENINGS)
        self._deal(self._openings)
        self._positions = self._openings[rng.choice(_OPENINGS, games)]

    def step(self, network: SparseNetwork, exploration: float) -> Lesson:
        positions = self._positions
        values = turn_values(self._inputs, network, positions.records)
        choices = np.where(positions.action_masks(), values, -1)[:, : self._game.first_move]
        inputs, targets = self._inputs(positions.records), choices.max(axis=1, keepdims=True)

        # An accusation's value is known, so there is nothing to explore in one.
        actions = self._chosen(choices, exploration, among=FIRST_ACCUSATION)
        as_foreseen = actions == choices.argmax(axis=1)
        positions.apply(actions)
        self._deal(positions)
        moving = positions.records["phase"] == Phase.MOVE.value
        movers = positions[moving]
        moves = np.where(movers.action_masks(), values[moving], -1)
        actions = self._chosen(moves, exploration, among=self._game.action_count)
        as_foreseen[moving] &= actions == moves.argmax(axis=1)
        movers.apply(actions)
        self._deal(movers)
        positions[moving] = movers

        over = np.flatnonzero(positions.is_over)
        positions[over] = self._openings[self._rng.choice(_OPENINGS, len(over))]
        as_foreseen[over] = False
        return Lesson(inputs, targets, np.where(as_foreseen, 0, NONE)[:, None])

    def _chosen(self, values: Floats, exploration: float, among: int) -> Ints:
        """The best action, or at times any legal one of the first few. Illegal ones have −1."""
        actions: Ints = values.argmax(axis=1)
        legal = values[:, :among] >= 0
        rows = np.flatnonzero((self._rng.random(len(values)) < exploration) & legal.any(axis=1))
        actions[rows] = (legal[rows] + self._rng.random((len(rows), among))).argmax(axis=1)
        return actions

    def _deal(self, positions: States) -> None:
        positions.deal(int(self._rng.integers(_SEEDS)))

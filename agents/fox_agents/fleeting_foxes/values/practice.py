"""Afterstate TD for the race, with the known dice in its targets.

Games are played one roll at a time. The target for the position before a roll is the mean, over
every face of the die, of the value after the move that would follow. So targets carry no luck.
"""

import numpy as np
from numpy.random import Generator

from fox_agents.fleeting_foxes.values.agent import RaceInputs
from fox_agents.trained.values import Student
from fox_envs import Decisions, Policy, Rules, State, States
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.player import checked_actions


class RacePractice:
    def __init__(self, rules: Rules, rival: Policy | None, games: int, rng: Generator) -> None:
        self.rules, self._rival, self._rng = rules, rival, rng
        self._inputs = RaceInputs(rules)
        self._opening = State(rules)
        self._positions = States.of([self._opening] * games)

    def step(self, student: Student, exploration: float) -> float:
        positions = self._positions
        odds = positions.chances()
        games, faces = np.nonzero(odds)
        rolled = positions[games]
        rolled.force(faces)

        # Each roll's options lie side by side. One that leaves no choice is its own only option.
        legal = rolled.action_masks().view(np.bool_)
        has_choice = ~(rolled.is_chance | rolled.is_over)
        legal[~has_choice, 0] = True
        rolls, actions = np.nonzero(legal)
        options = rolled[rolls]
        options.apply(actions, where=has_choice[rolls])
        values = self._values(student, options, positions.players[games[rolls]])

        numbers = legal.cumsum().reshape(legal.shape) - 1
        each_roll = np.arange(len(rolled))
        best = numbers[each_roll, np.where(legal, values[numbers, 0], -1).argmax(axis=1)]
        theirs = best.copy()
        theirs[has_choice] = numbers[has_choice, self._rival_actions(rolled[has_choice])]
        # The first output is for when the learner is the mover, and the others for when it is not.
        backed_up = values[theirs]
        backed_up[:, 0] = values[best, 0]
        starts = np.searchsorted(games, np.arange(len(positions)))
        targets = np.add.reduceat(backed_up * odds[games, faces, None], starts)
        error = student.fit(self._inputs(positions.records), targets)

        # The learner holds a seat of its own in each game.
        luck = self._rng.random((2, len(positions)))
        roll = starts + ((odds > 0) & (odds.cumsum(axis=1) < luck[0, :, None] - 1e-9)).sum(axis=1)
        is_own = positions.players == np.arange(len(positions)) % self.rules.players
        any_legal = (legal[roll] + self._rng.random(legal[roll].shape)).argmax(axis=1)
        taken = np.where(is_own, best[roll], theirs[roll])
        self._go_on(options[np.where(luck[1] < exploration, numbers[roll, any_legal], taken)])
        return error

    def _values(self, student: Student, options: States, movers: Ints) -> Floats:
        """The win chance if the learner sits 0, 1, 2... places after each mover."""
        players = self.rules.players
        seats = (movers[:, None] + np.arange(players)) % players
        values: Floats = (np.take_along_axis(options.rewards(), seats, 1) > 0).astype(np.float32)
        going = np.flatnonzero(~options.is_over)
        outputs = student.rate(self._inputs(options[going].records))
        places = (seats[going] - options.players[going, None]) % players
        values[going] = np.take_along_axis(outputs, places, axis=1)
        return values

    def _rival_actions(self, states: States) -> Ints:
        assert self._rival is not None
        decisions = Decisions(states.game, states.records, self._rng.random(len(states)))
        return checked_actions(self._rival, decisions) if len(decisions) else np.zeros(0, np.int64)

    def _go_on(self, positions: States) -> None:
        is_last_turn = positions.records["turns"] >= self.rules.max_turns - 1
        positions[positions.is_over | is_last_turn] = self._opening
        self._positions = positions

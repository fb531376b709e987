"""Afterstate TD for the race, with the known dice in its targets.

Games are played one roll at a time. The target for the position before a roll is the mean, over
every face of the die, of the value after the move that would follow. So targets carry no luck.
"""

import numpy as np
from numpy.random import Generator

from fox_agents.fleeting_foxes.values.agent import RaceInputs
from fox_agents.trained.values import Student
from fox_envs import Decisions, Policy, Rules, State
from fox_envs.arrays import Bools, Floats, Ints, Records
from fox_envs.engine.player import checked_actions
from fox_envs.engine.records import Ending
from fox_envs.engine.successors import chances_of, played
from fox_envs.games.fleeting_foxes.records import Phase


class RacePractice:
    def __init__(self, rules: Rules, rival: Policy | None, games: int, rng: Generator) -> None:
        self.rules, self._rival, self._rng = rules, rival, rng
        self._inputs = RaceInputs(rules)
        self._game, self._opening = self._inputs.game, State(rules).record
        self._positions = self._opening.repeat(games)

    def step(self, student: Student, exploration: float) -> float:
        game, positions = self._game, self._positions
        odds = chances_of(game, positions)
        games, faces = np.nonzero(odds)
        rolled = played(game, positions.take(games), faces)

        # Each roll's options lie side by side. One that leaves no choice is its own only option.
        choices = np.flatnonzero(_awaits_a_choice(rolled))
        decisions = Decisions(game, rolled.take(choices), self._rng.random(len(choices)))
        legal = np.zeros((len(rolled), game.action_count), np.bool_)
        legal[:, 0] = True
        legal[choices] = decisions.masks
        rolls, actions = np.nonzero(legal)
        options = rolled.take(rolls)
        moves = np.flatnonzero(_awaits_a_choice(options))
        options[moves] = played(game, options.take(moves), actions[moves])
        values = self._values(student, options, positions["player"][games[rolls]])

        numbers = legal.cumsum().reshape(legal.shape) - 1
        each_roll = np.arange(len(rolled))
        best = numbers[each_roll, np.where(legal, values[numbers, 0], -1).argmax(axis=1)]
        theirs = best.copy()
        theirs[choices] = numbers[choices, self._rival_actions(decisions)]
        # The first output is for when the learner is the mover, and the others for when it is not.
        backed_up = values[theirs]
        backed_up[:, 0] = values[best, 0]
        starts = np.searchsorted(games, np.arange(len(positions)))
        targets = np.add.reduceat(backed_up * odds[games, faces, None], starts)
        error = student.fit(self._inputs(positions), targets)

        # The learner holds a seat of its own in each game.
        luck = self._rng.random((2, len(positions)))
        roll = starts + ((odds > 0) & (odds.cumsum(axis=1) < luck[0, :, None] - 1e-9)).sum(axis=1)
        is_own = positions["player"] == np.arange(len(positions)) % self.rules.players
        any_legal = (legal[roll] + self._rng.random(legal[roll].shape)).argmax(axis=1)
        taken = np.where(is_own, best[roll], theirs[roll])
        self._go_on(options.take(np.where(luck[1] < exploration, numbers[roll, any_legal], taken)))
        return error

    def _values(self, student: Student, options: Records, movers: Ints) -> Floats:
        """The win chance if the learner sits 0, 1, 2... places after each mover."""
        players = self.rules.players
        seats = (movers[:, None] + np.arange(players)) % players
        values: Floats = (options["winners"][:, None] >> seats & 1).astype(np.float32)
        going = np.flatnonzero(options["ending"] == Ending.NOT_YET.value)
        outputs = student.rate(self._inputs(options.take(going)))
        places = (seats[going] - options["player"][going, None]) % players
        values[going] = np.take_along_axis(outputs, places, axis=1)
        return values

    def _rival_actions(self, decisions: Decisions) -> Ints:
        assert self._rival is not None
        return checked_actions(self._rival, decisions) if len(decisions) else np.zeros(0, np.int64)

    def _go_on(self, positions: Records) -> None:
        over = positions["ending"] != Ending.NOT_YET.value
        positions[over | (positions["turns"] >= self.rules.max_turns - 1)] = self._opening
        self._positions = positions


def _awaits_a_choice(records: Records) -> Bools:
    awaits: Bools = records["phase"] == Phase.GIVE_DIE.value
    return awaits

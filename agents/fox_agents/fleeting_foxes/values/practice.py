"""Afterstate TD for the race, with the known dice in its targets.

Games are played one roll at a time. The target for the position before a roll is the mean, over
every face of the die, of the value after the move that would follow. So targets carry no luck.
"""

import numpy as np
from numpy.random import Generator

from fox_agents.fleeting_foxes.values.inputs import RaceInputs
from fox_agents.fleeting_foxes.values.roll import Rolls, backed_up, rolls_from
from fox_agents.trained.values import Student
from fox_envs import Decisions, State, States
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import kernel
from fox_envs.engine.records import NONE
from fox_envs.games.fleeting_foxes.rules import RaceRules
from fox_envs.playing.player import checked_actions
from fox_envs.task import Task


class RacePractice:
    def __init__(self, task: Task[RaceRules], games: int, rng: Generator) -> None:
        rules, self._rival, self._rng = task.rules, task.others[0], rng
        self._inputs, self._opening = RaceInputs(rules), State(rules)
        self._positions = States.of([self._opening] * games)
        # The learner holds a seat of its own in each game.
        self._seats = np.arange(games) % rules.players
        # Each game keeps its lot, by which a pool draws its member. They are drawn apart, so that
        # the games against any other opponent do not depend on them.
        (self._lottery,) = rng.spawn(1)
        self._lots = self._lottery.random(games)

    def step(self, student: Student, exploration: float) -> float:
        positions, game = self._positions, self._inputs.game
        rolls = rolls_from(self._inputs, positions.records)
        rivals = self._rival_actions(rolls)
        targets, best, theirs = backed_up(rolls, student.rate(rolls.inputs), rivals)
        error = student.fit(self._inputs(positions.records), targets)

        luck, rolled = self._rng.random((2, len(positions))), np.empty(len(positions), np.int64)
        _draw_rolls(rolls, luck[0], rolled)
        taken = np.where(positions.players == self._seats, best[rolled], theirs[rolled])
        strays = np.flatnonzero(luck[1] < exploration)
        options = rolls.option[rolled[strays], : game.action_count]
        order = (options != NONE) + self._rng.random((len(positions), game.action_count))[strays]
        taken[strays] = options[np.arange(len(strays)), order.argmax(axis=1)]

        positions = self._positions = States.of_records(game, rolls.after)[taken]
        is_last_turn = positions.records["turns"] >= game.rules.max_turns - 1
        positions[ended := positions.is_over | is_last_turn] = self._opening
        self._lots[ended] = self._lottery.random(np.count_nonzero(ended))
        return error

    def _rival_actions(self, rolls: Rolls) -> Ints:
        luck = self._rng.random(len(rolls.choices))
        decisions = Decisions(self._inputs.game, rolls.choices, luck)
        decisions.lots = np.repeat(self._lots, np.diff(rolls.first_roll))[rolls.choice != NONE]
        return checked_actions(self._rival, decisions) if len(decisions) else np.zeros(0, np.int64)


@kernel
def _draw_rolls(rolls: Rolls, luck: Floats, rolled: Ints) -> None:
    for row in range(len(luck)):
        roll, total = rolls.first_roll[row], 0.0
        while roll + 1 < rolls.first_roll[row + 1]:
            total += rolls.chance[roll]
            if total >= luck[row] - 1e-9:
                break
            roll += 1
        rolled[row] = roll

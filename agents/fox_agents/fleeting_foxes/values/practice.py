"""Afterstate TD for the race, with the known dice in its targets.

Games are played one roll at a time. The target for the position before a roll is the mean, over
every face of the die, of the value after the move that would follow. So targets carry no luck.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fox_agents.fleeting_foxes.values.inputs import RaceInputs
from fox_agents.fleeting_foxes.values.roll import Rolls, backed_up, rolls_from
from fox_agents.trained.sparse_network import SparseNetwork, chances
from fox_agents.trained.values import Lesson
from fox_envs import Decisions, State, States
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine.bits import signed
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.plan import Script
from fox_envs.engine.records import NONE
from fox_envs.games.fleeting_foxes.rules import RaceRules
from fox_envs.playing.player import checked_actions
from fox_envs.scripted import script_of
from fox_envs.task import Task


class _Games(NamedTuple):
    positions: Records
    #: The learner holds a seat of its own in each game.
    seats: Ints
    #: By which a pool draws its member for the whole game.
    lots: Floats
    opening: Records
    max_turns: int


class RacePractice:
    def __init__(self, task: Task[RaceRules], games: int, rng: Generator) -> None:
        rules, self._rival, self._rng = task.rules, task.others[0], rng
        self._inputs, opening = RaceInputs(rules), State(rules)
        self._games = _Games(
            States.of([opening] * games).records,
            np.arange(games) % rules.players,
            rng.random(games),
            opening.record,
            rules.max_turns,
        )

    def step(self, network: SparseNetwork, exploration: float) -> Lesson:
        positions = self._games.positions
        rolls = rolls_from(self._inputs, positions)
        outputs = chances(network.logits(rolls.inputs))
        targets, best, theirs = backed_up(rolls, outputs, self._rival_actions(rolls))
        lesson = Lesson(self._inputs(positions), targets, np.empty(targets.shape, np.int64))
        luck = self._rng.random((len(positions), 4))
        _play_on(self._games, rolls, best, theirs, exploration, luck, lesson.onward)
        return lesson

    def _rival_actions(self, rolls: Rolls) -> Ints:
        if not len(rolls.choices):
            return np.zeros(0, np.int64)
        luck = self._rng.random(len(rolls.choices))
        decisions = Decisions(self._inputs.game, rolls.choices, luck)
        if script_of(self._rival) != Script.PYTHON:  # checking it would cost more than asking
            return self._rival.act(decisions)
        lots = np.repeat(self._games.lots, np.diff(rolls.first_roll))
        decisions.lots = lots[rolls.choice != NONE]
        return checked_actions(self._rival, decisions)


@kernel
def _play_on(
    games: _Games,
    rolls: Rolls,
    best: Ints,
    theirs: Ints,
    exploration: float,
    luck: Floats,
    onward: Ints,
) -> None:
    """Each row of `luck` draws the roll, whether to explore, which move then, and a new lot."""
    players = onward.shape[1]
    for row in range(len(luck)):
        roll, mover = _drawn_roll(rolls, row, luck[row, 0]), signed(games.positions[row].player)
        taken = best[roll] if mover == games.seats[row] else theirs[roll]
        if luck[row, 1] < exploration:
            taken = _any_option(rolls.option[roll], luck[row, 2])
        after = rolls.after[taken]
        if rolls.rated[taken] == NONE or after.turns >= games.max_turns - 1:
            games.positions[row], games.lots[row] = games.opening[0], luck[row, 3]
            for place in range(players):
                onward[row, place] = NONE
            continue
        games.positions[row] = after
        for place in range(players):
            foreseen = theirs[roll] if place else best[roll]
            later = (mover + place + players - signed(after.player)) % players
            onward[row, place] = later if taken == foreseen else NONE


@compiled
def _drawn_roll(rolls: Rolls, row: int, luck: float) -> int:
    roll: int = rolls.first_roll[row]
    while roll + 1 < rolls.first_roll[row + 1] and luck >= rolls.chance[roll]:
        roll, luck = roll + 1, luck - rolls.chance[roll]
    return roll


@compiled
def _any_option(options: Ints, luck: float) -> int:
    """Those of one roll are numbered in a run."""
    last, legal = NONE, 0
    for option in options:
        last, legal = max(last, option), legal + (option != NONE)
    return last - int(luck * legal)

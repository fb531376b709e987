"""What the planner and the optimal team share: all action values that do not depend on routes."""

from abc import ABC, abstractmethod

import numpy as np

from fox_agents.solvers.outfoxed.sweep import lives_left
from fox_agents.value_policy import TIE, ValuePolicy, best_actions
from fox_envs import Decisions
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.engine.scripted import BaselinePolicy
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import FIRST_ACCUSATION


class Positions:
    """Records with the same number of clues, in the solver's terms."""

    def __init__(self, game: Outfoxed, records: Records, clues: int) -> None:
        self.records, self.clues = records, clues
        self.lives = lives_left(game.rules, records["fox"])
        self.possible: Ints = records["possible"]
        # From memory a card may be wrongly kept or removed. Values are as if it had not been.
        self.up: Ints = self.possible & ~records["face_down"]
        self.blanks: Ints = np.bitwise_count(records["face_down"] & ~self.possible).astype(np.int64)
        seats = (records["player"][:, None] + np.arange(game.rules.players)) % game.rules.players
        #: The mover's first.
        self.hats: Ints = np.take_along_axis(records["hat"], seats, axis=1).astype(np.int64)


class CasePolicy(ValuePolicy, ABC):
    def __init__(self, game: Outfoxed) -> None:
        super().__init__(game.rules)
        self.game = game

    @abstractmethod
    def turn_values(self, positions: Positions) -> Floats:
        """By [position, action]: search, reveal, the moves and keep, wherever they are legal."""

    def act(self, decisions: Decisions) -> Ints:
        # With lives to spare, dawdling costs nothing; `detective` gets on with the game.
        values, scripted = self.action_values(decisions), BaselinePolicy(self.game).act(decisions)
        best, rows = best_actions(values), np.arange(len(decisions))
        return np.where(values[rows, scripted] >= values[rows, best] - TIE, scripted, best)

    def action_values(self, decisions: Decisions) -> Floats:
        self.check(decisions.rules)
        game, records = self.game, decisions.records
        values = np.empty((len(records), game.action_count))
        clues = np.bitwise_count(records["answered"])
        for layer in np.unique(clues).tolist():
            rows = np.flatnonzero(clues == layer)
            values[rows] = self.turn_values(Positions(game, records.take(rows), layer))

        possible = records["possible"]
        each = 1 / np.bitwise_count(possible)
        suspects = possible[:, None] >> np.arange(len(game.rules.suspects)) & 1
        values[:, FIRST_ACCUSATION : game.first_move] = suspects * each[:, None]
        if game.rules.from_memory:
            card = records["just_turned"] & -records["just_turned"]
            values[:, game.keep + 1] = values[:, game.keep] * (1 - each * (card & possible != 0))
        values[decisions.masks == 0] = np.nan
        return values

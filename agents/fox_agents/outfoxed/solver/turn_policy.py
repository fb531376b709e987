"""What the planner and the optimal team share: all action values that do not depend on routes."""

from abc import ABC, abstractmethod

import numpy as np

from fox_agents.outfoxed.solver.knowledge import last_card_matters
from fox_agents.outfoxed.solver.sweep import lives_left
from fox_agents.value_policy import TIE, ValuePolicy, best_actions
from fox_envs import Decisions
from fox_envs.arrays import Floats, Ints, Records
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.records import FIRST_ACCUSATION, Phase
from fox_envs.scripted import BaselinePolicy


class Positions:
    """Records with the same number of clues, in the solver's terms.

    From memory, a possible suspect's card may have been removed. The game is lost if that was the
    thief, so these are the positions given that it was not. Cards that are still to be judged count
    as judged rightly.
    """

    def __init__(self, game: Outfoxed, records: Records, clues: int) -> None:
        self.records, self.clues = records, clues
        self.lives = lives_left(game.rules, records["fox"])
        self.possible = _in_play(records)
        self.up: Ints = self.possible & ~records["face_down"]
        self.blanks: Ints = np.bitwise_count(records["face_down"] & ~self.possible).astype(np.int64)
        #: Wrongly kept cards, where they may stop the thief's face-down card from being the last.
        self.kept = _in_the_way(game, records)
        seats = (records["player"][:, None] + np.arange(game.rules.players)) % game.rules.players
        #: The mover's first.
        self.hats: Ints = np.take_along_axis(records["hat"], seats, axis=1).astype(np.int64)


class TurnPolicy(ValuePolicy, ABC):
    def __init__(self, game: Outfoxed) -> None:
        super().__init__(game.rules)
        self.game = game

    @abstractmethod
    def turn_values(self, positions: Positions) -> Floats:
        """By [position, action]: search, reveal, the moves and keep, wherever they are legal."""

    @abstractmethod
    def misjudged_values(self, positions: Positions) -> Floats:
        """The same after a card was wrongly kept or removed, which its own play never leads to."""

    def choose(self, decisions: Decisions, action_values: Floats) -> Ints:
        # With lives to spare, dawdling costs nothing; `detective` gets on with the game.
        scripted = BaselinePolicy(self.game).act(decisions)
        best, rows = best_actions(action_values), np.arange(len(decisions))
        is_as_good = action_values[rows, scripted] >= action_values[rows, best] - TIE
        return accusing_when_sure(decisions, np.where(is_as_good, scripted, best))

    def act(self, decisions: Decisions) -> Ints:
        # `detective` judges cards rightly, so playing never needs the values of misjudging them.
        self.check(decisions.rules)
        actions = BaselinePolicy(self.game).act(decisions)
        rows = np.flatnonzero(decisions.records["phase"] != Phase.JUDGE.value)
        actions[rows] = super().act(Decisions.of_records(self.game, decisions.records.take(rows)))
        return actions

    def action_values(self, decisions: Decisions) -> Floats:
        self.check(decisions.rules)
        game, records = self.game, decisions.records
        values = self._turn_values(records)
        possible = records["possible"]
        suspects = possible[:, None] >> np.arange(len(game.rules.suspects)) & 1
        values[:, FIRST_ACCUSATION : game.first_move] = suspects / suspects.sum(1, keepdims=True)
        if len(rows := np.flatnonzero(records["phase"] == Phase.JUDGE.value)):
            values[rows, game.keep :] = self._judging(records.take(rows), values[rows, game.keep])
        values[decisions.masks == 0] = np.nan
        return values

    def _judging(self, records: Records, rightly: Floats) -> Floats:
        """The values of keeping and of removing the card in hand. `records` are changed."""
        card = records["just_turned"] & -records["just_turned"]
        is_possible = card & records["possible"] != 0
        records["just_turned"] &= ~card
        records["face_up"] &= ~(card * is_possible)
        # A mistake never gains, whatever two estimates say.
        wrongly = np.minimum(self._turn_values(records)[:, self.game.keep], rightly)
        return np.where(is_possible, [rightly, wrongly], [wrongly, rightly]).T

    def _turn_values(self, records: Records) -> Floats:
        game, in_play = self.game, _in_play(records)
        values = np.zeros((len(records), game.action_count))
        clues = np.bitwise_count(records["answered"])
        misjudged = (in_play != records["possible"]) | (_in_the_way(game, records) != 0)
        for rate, among in ((self.turn_values, ~misjudged), (self.misjudged_values, misjudged)):
            among &= in_play != 0
            for layer in np.unique(clues[among]).tolist():
                rows = np.flatnonzero(among & (clues == layer))
                values[rows] = rate(Positions(game, records.take(rows), layer))
        if misjudged.any():
            share = np.bitwise_count(in_play).astype(float) / np.bitwise_count(records["possible"])
            values *= share[:, None]
        return values


def accusing_when_sure(decisions: Decisions, actions: Ints) -> Ints:
    """These actions, but the accusation wherever that is a sure win, which playing on may tie."""
    possible = decisions.records["possible"]
    accusation = FIRST_ACCUSATION + np.bitwise_count((possible & -possible) - 1).astype(np.int64)
    is_legal = decisions.masks[np.arange(len(decisions)), accusation] == 1
    return np.where((np.bitwise_count(possible) == 1) & is_legal, accusation, actions)


def _in_play(records: Records) -> Ints:
    suspects: Ints = records["possible"] & (records["face_up"] | records["face_down"])
    return suspects


def _in_the_way(game: Outfoxed, records: Records) -> Ints:
    kept: Ints = records["face_up"] & ~records["possible"] & ~records["just_turned"]
    return np.where(last_card_matters(game) & (records["face_down"] != 0), kept, 0)

"""Counting how games ended."""

import itertools
from collections.abc import Mapping

import numpy as np

from fox_envs import Policy
from fox_envs.arrays import Ints
from fox_envs.engine.records import Ending
from fox_train.evaluation.contest import Terms
from fox_train.evaluation.endings import FORFEIT, ending_names
from fox_train.evaluation.intervals import paired, wilson
from fox_train.evaluation.results import AgentResult, Difference


class Tally:
    def __init__(self, terms: Terms, agents: int, forfeits: bool) -> None:
        self._game = game = terms.task.game
        self._codes = [*game.outcome_codes(), *[FORFEIT] * forfeits]
        self.seats, self._share = terms.task.seats, terms.share
        #: By [agent, rule set].
        self.wins = np.zeros((agents, terms.games // terms.share), np.int64)
        self._endings = np.zeros((agents, self.seats, len(game.ending_names)), np.int64)
        self._both_won = np.zeros((agents, agents), np.int64)

    def add(self, first_game: int, outcomes: Ints) -> None:
        """Count one row of outcomes for each agent, all under one rule set."""
        seats = (first_game + np.arange(outcomes.shape[1])) % self.seats
        for counts, row in zip(self._endings, outcomes, strict=True):
            cells = np.bincount(seats * counts.shape[1] + row, minlength=counts.size)
            counts += cells.reshape(counts.shape)
        won = (outcomes == Ending.WIN.value).astype(np.int64)
        self.wins[:, first_game // self._share] += won.sum(axis=1)
        self._both_won += won @ won.T

    def result(self, agent: int, name: str, policy: Policy) -> AgentResult:
        counts, game = self._endings[agent], self._game
        games, wins = int(counts.sum()), int(counts[:, Ending.WIN].sum())
        return AgentResult(
            agent=name,
            games=games,
            wins=wins,
            win_rate=wins / games,
            ci95=wilson(wins, games),
            by_seat=(counts[:, Ending.WIN] / counts.sum(axis=1)).tolist(),
            outcomes={
                ending_names(game)[code]: int(counts[:, code].sum()) / games for code in self._codes
            },
            perfect_recall=policy.reads_state and game.hides_the_past,
        )

    def differences(self, names: Mapping[int, str]) -> list[Difference]:
        """Among the agents with these numbers."""
        games = int(self._endings[0].sum())
        only = (self._both_won.diagonal()[:, None] - self._both_won).tolist()
        return [
            Difference(
                names[first],
                names[second],
                (only[first][second] - only[second][first]) / games,
                paired(only[first][second], only[second][first], games),
            )
            for first, second in itertools.combinations(names, 2)
        ]

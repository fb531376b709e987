"""Counting how games ended."""

import itertools
from collections.abc import Mapping

import numpy as np

from fox_envs.arrays import Ints
from fox_envs.engine.records import Ending
from fox_train.evaluation.contest import Entry, Terms
from fox_train.evaluation.intervals import paired, wilson
from fox_train.evaluation.results import AgentResult, Difference, Replies, RuleSetResult


class Tally:
    def __init__(self, terms: Terms, agents: int, forfeits: bool) -> None:
        self._terms, task = terms, terms.task
        self._codes = [*task.game.outcome_codes(), *[Ending.NOT_YET.value] * forfeits]
        self._wins = np.zeros((agents, len(task.rule_sets)), np.int64)
        self._endings = np.zeros((agents, task.seats, len(terms.ending_names)), np.int64)
        self._both_won = np.zeros((agents, agents), np.int64)

    def add(self, first_game: int, outcomes: Ints) -> None:
        """Count one row of outcomes for each agent, all under one rule set."""
        seats = (first_game + np.arange(outcomes.shape[1])) % self._terms.task.seats
        for counts, row in zip(self._endings, outcomes, strict=True):
            cells = np.bincount(seats * counts.shape[1] + row, minlength=counts.size)
            counts += cells.reshape(counts.shape)
        won = (outcomes == Ending.WIN.value).astype(np.int64)
        self._wins[:, first_game // self._terms.share] += won.sum(axis=1)
        self._both_won += won @ won.T

    def result(self, agent: int, name: str, entry: Entry) -> AgentResult:
        counts, task, names = self._endings[agent], self._terms.task, self._terms.ending_names
        games, wins = int(counts.sum()), int(counts[:, Ending.WIN].sum())
        own, others = map(Replies.of, entry.replies)
        hashes = [rules.hash for rules in task.rule_sets] if task.rule_sets.is_list else []
        rates = (self._wins[agent] / self._terms.share).tolist()
        return AgentResult(
            agent=name,
            games=games,
            wins=wins,
            win_rate=wins / games,
            ci95=wilson(wins, games),
            by_seat=(counts[:, Ending.WIN] / counts.sum(axis=1)).tolist(),
            outcomes={names[code]: int(counts[:, code].sum()) / games for code in self._codes},
            perfect_recall=entry.agent.reads_state and task.game.hides_the_past,
            costliest=[*map(entry.quoting, entry.costliest)],
            by_rule_set=list(map(RuleSetResult, hashes, rates)),
            replies=own,
            others_replies=others,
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

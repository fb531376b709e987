"""Playing all the agents through the same games, a batch at a time on each thread."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from fox_agents import ValuePolicy
from fox_agents.solvers.resources import OnProgress
from fox_envs import Policy
from fox_envs.arrays import Ints
from fox_envs.engine.game import Game
from fox_envs.engine.threads import side_by_side
from fox_train.evaluation.games import GameRunner
from fox_train.evaluation.judge import Verdict

# Games played at once. Only counts are kept, so memory does not grow with the number of games.
BATCH_SIZE = 4096
# Judging decisions costs more than playing them, so only the first games are judged. They are whole
# batches, and hold every seat equally often.
JUDGED_GAMES = 24 * BATCH_SIZE


class Counter(Protocol):
    def add(self, first_game: int, outcomes: Ints) -> None:
        """Count one row of outcomes for each agent."""


class Contest:
    def __init__(
        self,
        game: Game[Any],
        agents: Sequence[Policy],
        rival: Policy | None,
        seed: int,
        judge: ValuePolicy | None,
        explain: int,
    ) -> None:
        self._game, self._agents, self._rival, self._seed = game, agents, rival, seed
        self._judge, self._explain = judge, explain
        #: For each agent, one for each batch that was judged.
        self.verdicts: list[list[Verdict]] = [[] for _ in agents]

    def play(
        self,
        games: int,
        threads: int,
        counters: Sequence[Counter],
        report: OnProgress,
        activity: str = "Playing",
    ) -> None:
        size = min(games, BATCH_SIZE)
        firsts = range(0, games, size)
        playing = (*self._agents, self._rival, self._judge)
        if not all(policy is None or policy.thread_safe for policy in playing):
            threads = 1
        runners = [
            [GameRunner(self._game, agent, self._rival, self._seed, size) for agent in self._agents]
            for _ in firsts[:threads]
        ]
        for start in range(0, len(firsts), threads):
            report(activity, start / len(firsts))
            wave = firsts[start : start + threads]
            batches = [
                self._batch(own, first, min(size, games - first))
                for own, first in zip(runners, wave, strict=False)
            ]
            for first, outcomes in zip(wave, side_by_side(_outcomes, batches), strict=True):
                for counter in counters:
                    counter.add(first, outcomes)

    def _batch(self, runners: list[GameRunner], first: int, count: int) -> list[Callable[[], Ints]]:
        """A job for each agent."""
        jobs: list[Callable[[], Ints]] = []
        for runner, verdicts in zip(runners, self.verdicts, strict=True):
            verdict = None
            if self._judge is not None and first < JUDGED_GAMES:
                verdicts.append(verdict := Verdict(self._judge, self._explain, first, count))
            jobs.append(functools.partial(runner.outcomes, first, count, verdict))
        return jobs


def _outcomes(jobs: list[Callable[[], Ints]]) -> Ints:
    return np.stack([job() for job in jobs])

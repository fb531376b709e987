"""A run's games: those of each point on its curve, and its closing comparison."""

import math
from typing import Any

from fox_agents.solvers.resources import OnProgress, silent
from fox_envs.task import Task
from fox_envs.threads import checked_threads
from fox_train.evaluation.entrants import Listed
from fox_train.evaluation.evaluate import warn_of_max_turns
from fox_train.evaluation.failures import with_results
from fox_train.evaluation.references import References
from fox_train.evaluation.results import JUDGED_GAMES
from fox_train.evaluation.summary import Evaluation
from fox_train.evaluation.trial import Trial
from fox_train.runs.curve import judged_games

# A longer list's tables would fill the memory, or be read again for every point.
MOST_TABLES = 4


class Assessor:
    """One exact table, where there is one, judges all of a run's games."""

    def __init__(self, task: Task[Any]) -> None:
        self._task = task
        # Players that are code may change while the run goes on, and a table would not follow.
        self._may_judge = len(task.rule_sets) <= MOST_TABLES and task.identity.key is not None
        self._references = References(task, kept=MOST_TABLES if self._may_judge else 1)

    def optimum(self, report: OnProgress = silent) -> float | None:
        """What perfect play wins, if its table judges the points. The first call may solve."""
        if not self._may_judge:
            return None
        self._references.report = report
        if not all(found.has_exact_table for found in self._references.findings()):
            return None
        best = self._references.mean()
        return None if best is None else best.value

    def point(self, agents: Listed, games: int, seed: int, judged: bool) -> Evaluation:
        references = self._references if judged else References(self._task, regret=False)
        # Every seat of every rule set is judged equally often.
        seats = self._task.seats
        rounds = math.ceil(judged_games(games) / (seats * len(self._task.rule_sets)))
        first = min(seats * rounds, JUDGED_GAMES)
        return _played(references, agents, False, games=games, seed=seed, judged_games=first)

    def closing(self, agents: Listed, games: int, seed: int, progress: bool) -> Evaluation:
        return _played(self._references, agents, progress, games=games, seed=seed)


def _played(references: References, agents: Listed, progress: bool, **terms: int) -> Evaluation:
    trial = Trial(references, agents, progress, **terms)
    entries = trial.entries()
    evaluation = trial.play(entries, checked_threads(None), outlast_faults=True)
    if fault := next((entry.fault for entry in entries if entry.fault), None):
        raise with_results(fault.error, evaluation, [])
    warn_of_max_turns(evaluation)
    return evaluation

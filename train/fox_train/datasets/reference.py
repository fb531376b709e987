"""The mean returns of random and of perfect play, between which Minari normalises a score."""

import contextlib
import functools
import math
from typing import Any, NamedTuple

import numpy as np

from fox_agents import Solution
from fox_agents.game_agents import best_values, solver_for
from fox_agents.solvers.resources import OnProgress
from fox_agents.solvers.shipped import shipped_solution
from fox_agents.value_policy import is_cut_short
from fox_envs import Decisions, FoxError, Policy
from fox_envs.arrays import Bools, Floats, Ints
from fox_envs.playing.play_out import Deals, play_out
from fox_envs.scripted import RandomPolicy
from fox_envs.task import Task
from fox_train.evaluation.references import References

REFERENCE_GAMES = 12_000
_AT_ONCE = 3000
_ACTIVITY = "Finding the reference scores"


class _Sample(NamedTuple):
    """Games from each seat in turn."""

    returns: Floats
    #: Whether the agent got a turn. The environment deals the other games again.
    is_episode: Bools

    def score(self, agent: Policy) -> dict[str, Any]:
        returns = self.returns[self.is_episode]
        error = float(returns.std() / math.sqrt(len(returns)))
        about = {"agent": agent.name, "games": len(returns), "standard_error": error}
        return {"kind": "estimate", "score": float(returns.mean()), **about}


def reference_scores(
    task: Task[Any], games: int, report: OnProgress
) -> dict[str, dict[str, Any]] | None:
    """`min` and `max`, each with its `score` and `kind`. None if nothing is known to beat `random`.

    They do not depend on the dataset's agent or seed.
    """
    report(_ACTIVITY, 0)
    sample = _sampled(task, random := RandomPolicy(), games)
    lowest, highest = sample.score(random), None
    may_truncate = any(map(is_cut_short, task.rule_sets)) or 0 in sample.returns
    solved = None if may_truncate else _perfect_play(task, report)
    if solved is not None and solved.converged:
        highest = _solved_score(solved, sample)
    elif not task.rule_sets.is_list:
        report(_ACTIVITY, 0.5)
        best = None
        with contextlib.suppress(FoxError):  # a game need not have an estimator
            best = best_values(task, solver_for(task).within_reach(report)).values
        if best is not None:
            highest = _sampled(task, best, games).score(best)
    if highest is None or highest["score"] <= lowest["score"]:
        return None
    return {"min": lowest, "max": highest}


def _perfect_play(task: Task[Any], report: OnProgress) -> Solution | None:
    if task.rule_sets.is_list:
        references = References(task)
        references.report = report
        return references.mean()
    solver = solver_for(task)
    solved = None if shipped_solution(task) else solver.within_reach(report)
    return solved or solver.figures(report)


def _solved_score(solved: Solution, sample: _Sample) -> dict[str, Any]:
    """A solution counts all games, so those that are no episode are taken out, as sampled."""
    returns, is_episode = sample
    share = float(is_episode.mean())
    score = (2 * solved.value - 1 - float(returns[~is_episode].sum()) / len(returns)) / share
    error = np.where(is_episode, score, returns).std() / (share * math.sqrt(len(returns)))
    about = {"standard_error": float(error) * (share < 1), "perfect_recall": solved.perfect_recall}
    return {"kind": solved.kind, "score": min(score, 1.0), **about}


def _sampled(task: Task[Any], agent: Policy, games: int) -> _Sample:
    returns, is_episode = np.zeros(games), np.zeros(games, np.bool_)

    def note_turns(first: int, rows: Ints, decisions: Decisions, actions: Ints) -> None:
        is_episode[first + rows] = True

    for first in range(0, games, _AT_ONCE):
        deals = Deals.of_evaluation(0, some := range(first, min(first + _AT_ONCE, games)))
        ended = play_out(task, agent, deals, watch=functools.partial(note_turns, first))
        returns[first : some.stop] = ended.results["reward"]
    return _Sample(returns, is_episode)

"""The mean returns of random and of perfect play, between which Minari normalises a score."""

import contextlib
import math
from typing import Any, NamedTuple

import numpy as np

from fox_agents import Solution
from fox_agents.kits import best_values, kit_for
from fox_agents.solvers.cache import identity_of
from fox_agents.solvers.resources import OnProgress
from fox_agents.solvers.shipped import shipped_solution
from fox_agents.value_policy import is_cut_short
from fox_envs import FoxError, Policy, States
from fox_envs.arrays import Bools, Floats
from fox_envs.engine.batch import Batch
from fox_envs.engine.chance import FIRST_EVALUATION_GAME
from fox_envs.engine.game import Game
from fox_envs.engine.plan import Seating
from fox_envs.engine.scripted import RandomPolicy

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


def can_sample_unasked(opponent: Policy | None) -> bool:
    """A search or a user's own code may be slow, or cost money."""
    return opponent is None or identity_of(opponent) is not None


def reference_scores(
    game: Game[Any], opponent: Policy | None, games: int, report: OnProgress
) -> dict[str, dict[str, Any]] | None:
    """`min` and `max`, each with its `score` and `kind`. None if nothing is known to beat `random`.

    They do not depend on the dataset's agent or seed.
    """
    report(_ACTIVITY, 0)
    rules, solver, random = game.rules, kit_for(game.rules).solver, RandomPolicy()
    sample = _sampled(game, random, opponent, games)
    lowest, highest = sample.score(random), None
    may_truncate = is_cut_short(rules) or 0 in sample.returns
    shipped = None if may_truncate else shipped_solution(rules, opponent)
    solved = None if shipped else solver.within_reach(rules, opponent, report)
    figures = None if may_truncate else solved or solver.figures(rules, opponent, report)
    if figures is not None and figures.converged:
        highest = _solved_score(figures, sample)
    else:
        report(_ACTIVITY, 0.5)
        best = None
        with contextlib.suppress(FoxError):  # a game need not have an estimator
            best = best_values(rules, opponent, solved).values
        if best is not None:
            highest = _sampled(game, best, opponent, games).score(best)
    if highest is None or highest["score"] <= lowest["score"]:
        return None
    return {"min": lowest, "max": highest}


def _solved_score(solved: Solution, sample: _Sample) -> dict[str, Any]:
    """A solution counts all games, so those that are no episode are taken out, as sampled."""
    returns, is_episode = sample
    share = float(is_episode.mean())
    score = (2 * solved.value - 1 - float(returns[~is_episode].sum()) / len(returns)) / share
    error = np.where(is_episode, score, returns).std() / (share * math.sqrt(len(returns)))
    about = {"standard_error": float(error) * (share < 1), "perfect_recall": solved.perfect_recall}
    return {"kind": solved.kind, "score": min(score, 1.0), **about}


def _sampled(game: Game[Any], agent: Policy, opponent: Policy | None, games: int) -> _Sample:
    parts = [
        _played(game, agent, opponent, first, min(_AT_ONCE, games - first))
        for first in range(0, games, _AT_ONCE)
    ]
    return _Sample(*map(np.concatenate, zip(*parts, strict=True)))


def _played(
    game: Game[Any], agent: Policy, opponent: Policy | None, first: int, count: int
) -> _Sample:
    seating = Seating.EVERY if game.cooperative else Seating.ROTATING
    batch = Batch(
        game.rules, count, seating=seating, opponent=opponent, illegal="raise", skip_unplayed=False
    )
    rows, player, outputs = batch.all_rows, batch.seat(agent), batch.new_outputs(False)
    batch.seed(rows, [0] * count)
    batch.slots["next_game"] = FIRST_EVALUATION_GAME + first + rows
    batch.reset(rows, *outputs)
    states = States.of_records(game, batch.states)
    is_episode = ~states.is_over
    while len(rows := np.flatnonzero(~states.is_over)):
        batch.step(rows, batch.decide(player, rows), *outputs)
    return _Sample(batch.results["reward"].astype(float), is_episode)

"""From lookahead's scores to win chances, by playing games under the rules in hand.

A share of faint threats says little, and one of pressing threats says much. So a first fit weighs
each score by its position's circumstances, and a second bends the result onto the real rates. Both
rise with the score, so the moves of one position keep their order.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from fox_agents.playouts import Playouts
from fox_agents.trained import sparse_network
from fox_agents.value_policy import best_actions
from fox_envs import Decisions
from fox_envs.arrays import Bools, Floats, Ints
from fox_envs.task import Task

Measure: TypeAlias = Callable[[Decisions], Floats]

_SEED = 0x5C0DE
_PILOT_GAMES = 256
_MOVES = 600_000
# The first fit's rounds, and the playouts for each stretch in those and in the second fit.
_ROUNDS = 2
_PLAYOUTS_A_ROUND = 700
_FINAL_PLAYOUTS = 2200
_NEWTON_STEPS = 8
_MARGIN = 0.01
# Where a player has more decisions in a game than this, there are fewer playouts in proportion.
_LONG_GAME = 60
# People make mistakes, and every move gets a figure: so the positions come from imperfect play,
_STRAYS_BEFORE = 0.06
# and the move that is tried in them is often not the best.
_STRAYS_AT = 0.5
# The urgencies between which the first fit interpolates, as quantiles.
_KNOTS = (0, 0.2, 0.5, 0.8, 0.95, 1)
# The second has a point for each stretch of the first's results that is not too rare.
_STRETCHES = 30
_FEWEST_MOVES = 10
# Keeps unequal scores apart where the games could not.
_LEAST_SLOPE = 0.02


class Calibration(NamedTuple):
    knots: Floats
    #: By [offset or slope, circumstance].
    weights: Floats
    #: The second fit's points.
    weighed: Floats
    chances: Floats

    @classmethod
    def by_play(cls, task: Task[Any], score: Measure, urgency: Measure) -> Self | None:
        """How often a move of each score wins, if the best scores are played afterwards.

        None for a race so short that the search sees nearly every ending.
        """

        def act(decisions: Decisions) -> Ints:
            return best_actions(score(decisions))

        playouts = Playouts(task, _SEED)
        imperfect = playouts.straying(act, _STRAYS_BEFORE)
        length = max(len(playouts.positions(imperfect, _PILOT_GAMES)) / _PILOT_GAMES, 1)
        records = playouts.positions(imperfect, int(_MOVES / length) + 1)
        decisions = Decisions.of_records(task.game, records)
        actions = playouts.straying(act, _STRAYS_AT)(decisions)
        all_scores = score(decisions)
        scores = all_scores[np.arange(len(actions)), actions]
        open_rows = np.flatnonzero((scores > 0) & (scores < 1))
        if len(open_rows) < _STRETCHES * _FEWEST_MOVES:
            return None

        def tried(values: Floats, each: int) -> tuple[Ints, Bools, list[int]]:
            """Rows and wins by [stretch of these values, playout], and the stretches' sizes."""
            stretches = _stretches(open_rows, values[open_rows])
            count = int(each * min(_LONG_GAME / length, 1)) + 1
            rows = np.stack([np.resize(stretch, count) for stretch in stretches])
            wins = playouts.wins(records.take(rows.ravel()), actions[rows.ravel()], act)
            return rows, wins.reshape(rows.shape), [*map(len, stretches)]

        urgencies = urgency(decisions)
        knots = np.unique(np.quantile(urgencies, _KNOTS))
        around = _circumstances(all_scores, urgencies, knots)
        # Each round tries the moves that the last one rated highest and lowest as often as any.
        weighed, terms, targets = scores, [], []
        for _ in range(_ROUNDS):
            rows, wins, _sizes = tried(weighed, _PLAYOUTS_A_ROUND)
            rows = rows.ravel()
            terms.append(np.hstack([around[rows], around[rows] * _stretched(scores[rows, None])]))
            targets.append(wins.ravel())
            weights = _logistic_weights(np.vstack(terms), np.hstack(targets)).reshape(2, -1)
            weighed = _weighed(scores[:, None], around, weights)[:, 0]
        rows, wins, sizes = tried(weighed, _FINAL_PLAYOUTS)
        return cls(knots, weights, weighed[rows].mean(axis=1), _rising(wins.mean(axis=1), sizes))

    def __call__(self, scores: Floats, urgencies: Floats) -> Floats:
        weighed = _weighed(scores, _circumstances(scores, urgencies, self.knots), self.weights)
        chances = np.interp(weighed, self.weighed, self.chances)
        chances += _LEAST_SLOPE * (scores - chances)
        # Scores of 0 and 1 are endings that the search has seen.
        return np.where((scores > 0) & (scores < 1), chances, scores)


def _circumstances(scores: Floats, urgencies: Floats, knots: Floats) -> Floats:
    """By row: its nearness to each knot, a flag for the dice left, and its best score."""
    nearness = [np.interp(urgencies, knots, peak) for peak in np.eye(len(knots))]
    dice_left = np.eye(scores.shape[1])[np.isnan(scores).sum(axis=1)]
    return np.column_stack([*nearness, dice_left, np.fmax.reduce(scores, axis=1)])


def _weighed(scores: Floats, circumstances: Floats, weights: Floats) -> Floats:
    offsets, slopes = np.einsum("rc,kc->kr", circumstances, weights)[..., None]
    return sparse_network.chances(offsets + slopes.clip(min=0) * _stretched(scores))


def _logistic_weights(terms: Floats, wins: Bools) -> Floats:
    """Newton's method. The ridge settles the weights of circumstances that never came up."""
    weights, ridge = np.zeros(terms.shape[1]), np.eye(terms.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = sparse_network.chances(terms @ weights)
        curvature = (terms.T * chances * (1 - chances)) @ terms + ridge
        weights += np.linalg.solve(curvature, terms.T @ (wins - chances) - weights)
    return weights


def _stretched(scores: Floats) -> Floats:
    """Log-odds, kept finite."""
    return np.log((scores + _MARGIN) / (1 - scores + _MARGIN))


def _stretches(rows: Ints, values: Floats) -> list[Ints]:
    """The rows by equal stretches of their values, so that rare values get as many playouts."""
    numbers = np.digitize(values, np.histogram_bin_edges(values, _STRETCHES)[1:-1])
    return [rows[numbers == n] for n in np.flatnonzero(np.bincount(numbers) >= _FEWEST_MOVES)]


def _rising(rates: Floats, counts: list[int]) -> Floats:
    """Isotonic regression, by its min-max formula over the means of all runs of stretches."""
    wins, totals = (np.append(0, np.cumsum(each)) for each in (rates * counts, counts))
    means = (wins[1:] - wins[:-1, None]) / (totals[1:] - totals[:-1, None]).clip(min=1)
    return np.array([means[: at + 1, at:].min(axis=1).max() for at in range(len(rates))])

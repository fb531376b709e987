"""Weighing an agent's decisions against the best ones."""

import math

import numpy as np

from fox_agents import Solution, ValuePolicy
from fox_agents.value_policy import TIE
from fox_envs import Decisions
from fox_envs.arrays import Floats, Ints
from fox_train.evaluation.intervals import normal
from fox_train.evaluation.results import Estimate, Mistake

# Losses that agree to this many decimals are one mistake, met again.
_DECIMALS = 6


class Judge:
    """Adds up the win chance that one agent's decisions lose, and keeps the costliest."""

    def __init__(self, values: ValuePolicy, listed: int) -> None:
        self._values, self._listed = values, listed
        self.is_exact = values.exact
        self._mistakes: dict[float, Mistake] = {}
        self._first_game, self._lost = 0, np.zeros(0)
        self._lost_by_game: list[Floats] = []

    def start(self, first_game: int, count: int) -> None:
        """Begin the next batch of games."""
        self._first_game, self._lost = first_game, np.zeros(count)
        self._lost_by_game.append(self._lost)

    def watch(self, rows: Ints, decisions: Decisions, actions: Ints) -> None:
        values = self._values.action_values(decisions)
        losses = np.fmax.reduce(values, axis=1) - values[np.arange(len(rows)), actions]
        self._lost[rows] += losses
        if not self._listed:
            return
        sizes, firsts = np.unique(losses.round(_DECIMALS), return_index=True)
        for size, row in zip(sizes[-self._listed :], firsts[-self._listed :], strict=True):
            game, known = self._first_game + int(rows[row]), self._mistakes.get(size)
            if size > TIE and (known is None or game < known.game):
                self._mistakes[size] = self._mistake(
                    game, decisions, row, actions[row], values[row]
                )
        self._mistakes = dict(sorted(self._mistakes.items(), reverse=True)[: self._listed])

    def costliest(self) -> list[Mistake]:
        return list(self._mistakes.values())

    def estimate(self, optimum: Solution) -> Estimate:
        """The win rate as the optimum less what was lost, which leaves out the luck of the dice."""
        lost = np.concatenate(self._lost_by_game)
        win_rate = optimum.value - float(lost.mean())
        # One made-up game that lost everything allows for blunders too rare to have been seen.
        variance = (float(np.square(lost - lost.mean()).sum()) + 1) / len(lost)
        return Estimate(len(lost), win_rate, normal(win_rate, math.sqrt(variance / len(lost))))

    def _mistake(
        self, game: int, decisions: Decisions, row: int, action: int, values: Floats
    ) -> Mistake:
        state, best = decisions.state(row), int(np.nanargmax(values))
        return Mistake(
            game=game,
            position=str(state),
            chosen=state.action_name(action),
            best=state.action_name(best),
            best_win_chance=float(values[best]),
            loss=float(values[best] - values[action]),
            exact=self.is_exact,
        )

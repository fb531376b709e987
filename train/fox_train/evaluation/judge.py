"""Weighing an agent's decisions against the best ones."""

import dataclasses
import math
from collections.abc import Iterable

import numpy as np

from fox_agents import Solution, ValuePolicy
from fox_agents.value_policy import TIE
from fox_envs import Decisions, State
from fox_envs.arrays import Floats, Ints
from fox_train.evaluation.intervals import normal
from fox_train.evaluation.results import AgentResult, Estimate, Mistake

# Losses that agree to this many decimals are one mistake, met again.
_DECIMALS = 6


class Verdict:
    """The win chance that an agent's decisions lose in one batch of games, and the costliest."""

    def __init__(self, values: ValuePolicy, listed: int, first_game: int, count: int) -> None:
        self._values, self._listed, self._first_game = values, listed, first_game
        self.lost = np.zeros(count)
        self.costliest: list[Mistake] = []

    def watch(self, rows: Ints, decisions: Decisions, actions: Ints) -> None:
        values = self._values.action_values(decisions)
        losses = np.fmax.reduce(values, axis=1) - values[np.arange(len(rows)), actions]
        self.lost[rows] += losses
        if self._listed:
            _, firsts = np.unique(losses.round(_DECIMALS), return_index=True)
            best = self._values.choose(decisions, values)
            fresh = [
                self._mistake(
                    int(rows[row]), decisions.state(row), actions[row], best[row], values[row]
                )
                for row in firsts[-self._listed :]
                if losses[row] > TIE
            ]
            self.costliest = costliest([*self.costliest, *fresh], self._listed)

    def _mistake(self, row: int, state: State, action: int, best: int, values: Floats) -> Mistake:
        return Mistake(
            game=self._first_game + row,
            position=str(state),
            chosen=state.action_name(action),
            best=state.action_name(best),
            best_win_chance=float(values[best]),
            loss=float(values[best] - values[action]),
            exact=self._values.exact,
        )


def costliest(mistakes: Iterable[Mistake], listed: int) -> list[Mistake]:
    """The largest losses, each from the first game that had it."""
    by_loss: dict[float, Mistake] = {}
    for mistake in sorted(mistakes, key=lambda each: each.game):
        by_loss.setdefault(float(np.round(mistake.loss, _DECIMALS)), mistake)
    return [by_loss[loss] for loss in sorted(by_loss, reverse=True)[:listed]]


def less_luck(optimum: Solution, verdicts: Iterable[Verdict]) -> Estimate:
    """The win rate as the optimum less what was lost."""
    lost = np.concatenate([verdict.lost for verdict in verdicts])
    win_rate = optimum.value - float(lost.mean())
    # One made-up game that lost everything allows for blunders too rare to have been seen.
    variance = (float(np.square(lost - lost.mean()).sum()) + 1) / len(lost)
    return Estimate(len(lost), win_rate, normal(win_rate, math.sqrt(variance / len(lost))))


def with_regret(result: AgentResult, best: Solution, verdicts: list[Verdict]) -> AgentResult:
    # The solvers ignore max_turns, so their values say nothing of games that it cut short.
    if result.outcomes["truncation"]:
        return result
    win_rate, (low, high), adjusted = result.win_rate, result.ci95, None
    if best.policy is not None and best.policy.exact:
        adjusted = less_luck(best, verdicts)
        if adjusted.ci95[1] - adjusted.ci95[0] < high - low:
            win_rate, (low, high) = adjusted.win_rate, adjusted.ci95
    return dataclasses.replace(
        result,
        adjusted=adjusted,
        regret=best.value - win_rate,
        regret_ci95=(best.value - high, best.value - low),
    )

"""Weighing an agent's decisions against the best ones."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Iterator

import numpy as np

from fox_agents import Solution, ValuePolicy
from fox_agents.value_policy import TIE
from fox_envs import Decisions
from fox_envs.arrays import Floats, Ints
from fox_train.evaluation.intervals import normal
from fox_train.evaluation.results import AgentResult, Estimate, Mistake, narrower

# Losses that agree to this many decimals are one mistake, met again.
_DECIMALS = 6


class Weighing:
    """The win chance after each action in some positions, and what a choice among them loses."""

    def __init__(self, values: ValuePolicy, decisions: Decisions) -> None:
        self._values, self._decisions = values, decisions
        self.chances = values.action_values(decisions)

    @functools.cached_property
    def best(self) -> Ints:
        return self._values.choose(self._decisions, self.chances)

    def losses(self, actions: Ints) -> Floats:
        """Of one action in each of the first rows."""
        chances = self.chances[: len(actions)]
        losses: Floats = np.fmax.reduce(chances, axis=1) - chances[np.arange(len(actions)), actions]
        return losses

    def mistakes(self, actions: Ints, rows: Iterable[int], game: Ints) -> Iterator[Mistake]:
        """Those of these rows whose action lost something. `game` numbers each row."""
        for row in rows:
            chances, best = self.chances[row], self.best[row]
            if (loss := float(chances[best] - chances[actions[row]])) > TIE:
                state = self._decisions.state(row)
                chosen, better = map(state.action_name, (actions[row], best))
                figures = float(chances[best]), loss, self._values.exact
                yield Mistake(int(game[row]), str(state), chosen, better, *figures)


class Verdict:
    """The win chance that an agent's decisions lose in one batch of games, and the costliest."""

    def __init__(self, values: ValuePolicy, listed: int, first_game: int, count: int) -> None:
        self._values, self._listed, self._first_game = values, listed, first_game
        self.lost = np.zeros(count)
        self.costliest: list[Mistake] = []

    def watch(self, rows: Ints, decisions: Decisions, actions: Ints) -> None:
        weighing = Weighing(self._values, decisions)
        self.lost[rows] += (losses := weighing.losses(actions))
        if self._listed:
            _, firsts = np.unique(losses.round(_DECIMALS), return_index=True)
            fresh = weighing.mistakes(actions, firsts[-self._listed :], self._first_game + rows)
            self.costliest = costliest([*self.costliest, *fresh], self._listed)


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
    adjusted = less_luck(best, verdicts) if best.policy and best.policy.exact else None
    win_rate, (low, high) = narrower(result.win_rate, result.ci95, adjusted)
    regret, interval = best.value - win_rate, (best.value - high, best.value - low)
    return dataclasses.replace(result, adjusted=adjusted, regret=regret, regret_ci95=interval)

"""Weighing an agent's decisions against the best ones."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fox_agents import ValuePolicy
from fox_agents.value_policy import TIE
from fox_envs import Decisions
from fox_envs.arrays import Floats, Ints
from fox_envs.playing.player import NO_ACTION
from fox_train.evaluation.intervals import of_losses, over_rule_sets
from fox_train.evaluation.references import Finding
from fox_train.evaluation.results import AgentResult, Estimate, Mistake, Reference

# Losses that agree to this many decimals are one mistake, met again.
DECIMALS = 6


class Weighing:
    """The win chance after each action in some positions, and what a choice among them loses."""

    def __init__(self, values: ValuePolicy, decisions: Decisions) -> None:
        self._values, self._decisions = values, decisions
        self.chances = values.action_values(decisions)

    @functools.cached_property
    def best(self) -> Ints:
        return self._values.choose(self._decisions, self.chances)

    def short_of_best(self, left: Floats) -> Floats:
        """What is lost by actions that leave these win chances, one in each of the first rows."""
        # An estimator's own move need not have its highest estimate.
        best = np.fmax.reduce(self.chances, axis=1) if self._values.exact else self.after(self.best)
        losses = (best[: len(left)] - left).astype(np.float64)
        return np.where(losses > TIE, losses, 0)

    def after(self, actions: Ints) -> Floats:
        """The win chance after one action in each of the first rows. A forfeit leaves none."""
        return np.where(actions == NO_ACTION, 0, self.chances[np.arange(len(actions)), actions])

    def mistakes(self, actions: Ints, rows: Iterable[int], game: Ints) -> Iterator[Mistake]:
        """Those of these rows whose action lost something. `game` numbers each row."""
        left = self.after(actions)
        for row in rows:
            chances, best = self.chances[row], self.best[row]
            if (loss := float(chances[best] - left[row])) > TIE:
                state, action = self._decisions.state(row), actions[row]
                chosen = "forfeit" if action == NO_ACTION else state.action_name(action)
                better = state.action_name(best)
                figures = float(chances[best]), loss, self._values.exact
                yield Mistake(int(game[row]), str(state), chosen, better, *figures)


def costliest(mistakes: Iterable[Mistake], listed: int) -> list[Mistake]:
    """The largest losses, each from the first game that had it."""
    by_loss: dict[float, Mistake] = {}
    for mistake in sorted(mistakes, key=lambda each: (each.game, each.step or 0)):
        by_loss.setdefault(float(np.round(mistake.loss, DECIMALS)), mistake)
    return [by_loss[loss] for loss in sorted(by_loss, reverse=True)[:listed]]


def less_luck(optimum: float, lost: Floats) -> Estimate:
    """The win rate as the optimum less what was lost."""
    mean, (low, high) = of_losses(lost)
    return Estimate(len(lost), optimum - mean, (optimum - high, optimum - low))


def with_regret(
    result: AgentResult, best: Reference, findings: Sequence[Finding], lost: Floats
) -> AgentResult:
    """`lost` is as `Entry.lost`. Over many rule sets, the interval is over those."""
    # The solvers ignore max_turns, so their values say nothing of games that it cut short.
    if result.outcomes["truncation"]:
        return result
    judged = lost[~np.isnan(lost)]
    is_exact = all(found.has_exact_table for found in findings)
    adjusted = less_luck(best.value, judged) if is_exact else None
    win_rate, (low, high) = dataclasses.replace(result, adjusted=adjusted).best_estimate
    regret, interval = best.value - win_rate, (best.value - high, best.value - low)
    each = result.by_rule_set
    if each:
        regrets = [
            found.solution.value - one.win_rate
            for found, one in zip(findings, each, strict=True)
            if found.solution is not None
        ]
        if adjusted is not None and (low, high) == adjusted.ci95:
            regrets = judged.reshape(len(each), -1).mean(axis=1).tolist()
        each = [
            dataclasses.replace(one, regret=own) for one, own in zip(each, regrets, strict=True)
        ]
        interval = over_rule_sets([regrets], interval)
    return dataclasses.replace(
        result, adjusted=adjusted, regret=regret, regret_ci95=interval, by_rule_set=each
    )

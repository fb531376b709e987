"""Weighing an agent's decisions against the best ones."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fox_agents import ValuePolicy
from fox_agents.trained.agent import TrainedAgent
from fox_agents.value_policy import TIE
from fox_envs import Decisions
from fox_envs.arrays import Floats, Ints
from fox_envs.playing.player import NO_ACTION
from fox_train.evaluation.intervals import normal, over_rule_sets
from fox_train.evaluation.references import Finding
from fox_train.evaluation.results import AgentResult, Estimate, Mistake, Reference, narrower

# Losses that agree to this many decimals are one mistake, met again.
_DECIMALS = 6
# Far more than the size of a batch can change a network's win chances by.
_ROUNDING = 1e-5
# Made-up games that lost everything. Blunders this frequent go unseen one time in twenty.
_UNSEEN_BLUNDERS = 3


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
        losses: Floats = np.fmax.reduce(self.chances[: len(actions)], axis=1) - self.after(actions)
        return losses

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


class Verdict:
    """The win chance that an agent's decisions lose in one batch of games, and the costliest."""

    def __init__(self, values: ValuePolicy, listed: int, first_game: int, count: int) -> None:
        self._values, self._listed, self._first_game = values, listed, first_game
        self.lost = np.zeros(count)
        self.costliest: list[Mistake] = []

    def watch(self, rows: Ints, decisions: Decisions, actions: Ints) -> None:
        weighing = Weighing(self._values, decisions)
        self.lost[rows] += (losses := weighing.losses(actions))
        if not self._listed:
            return
        games = self._first_game + rows
        if isinstance(self._values, TrainedAgent):
            self._weigh_singly(decisions, actions, losses, games)
        else:
            # As `mistakes` measures them, so that batches of any size keep the same ones.
            listed = weighing.after(weighing.best) - weighing.after(actions)
            _, firsts = np.unique(listed.astype(np.float64).round(_DECIMALS), return_index=True)
            self._list(weighing.mistakes(actions, firsts[-self._listed :], games))

    def _weigh_singly(
        self, decisions: Decisions, actions: Ints, losses: Floats, games: Ints
    ) -> None:
        """A network's last digits depend on its batch, so what may be listed is weighed alone."""
        firsts: dict[tuple[bytes, int], int] = {}
        for row in np.flatnonzero(losses > self._least_to_list()).tolist():
            firsts.setdefault((decisions.records[row].tobytes(), actions[row]), row)
        for row in sorted(firsts.values(), key=lambda row: -losses[row]):
            if losses[row] <= self._least_to_list():
                break
            alone = Decisions.of_records(decisions.game, decisions.records.take([row]))
            self._list(Weighing(self._values, alone).mistakes(actions[[row]], [0], games[[row]]))

    def _least_to_list(self) -> float:
        is_full = len(self.costliest) == self._listed
        return max(self.costliest[-1].loss - _ROUNDING if is_full else 0.0, TIE / 2)

    def _list(self, mistakes: Iterable[Mistake]) -> None:
        self.costliest = costliest([*self.costliest, *mistakes], self._listed)


def costliest(mistakes: Iterable[Mistake], listed: int) -> list[Mistake]:
    """The largest losses, each from the first game that had it."""
    by_loss: dict[float, Mistake] = {}
    for mistake in sorted(mistakes, key=lambda each: each.game):
        by_loss.setdefault(float(np.round(mistake.loss, _DECIMALS)), mistake)
    return [by_loss[loss] for loss in sorted(by_loss, reverse=True)[:listed]]


def less_luck(optimum: float, lost: Floats) -> Estimate:
    """The win rate as the optimum less what was lost."""
    win_rate = optimum - float(lost.mean())
    variance = (float(np.square(lost - lost.mean()).sum()) + _UNSEEN_BLUNDERS) / len(lost)
    return Estimate(len(lost), win_rate, normal(win_rate, math.sqrt(variance / len(lost))))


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
    win_rate, (low, high) = narrower(result.win_rate, result.ci95, adjusted)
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

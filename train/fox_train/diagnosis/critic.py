"""An agent's own values, held against its true ones."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fox_agents.critics import checked_discount
from fox_agents.own_values import PlayedOut, can_be_listed, exact_values, worth
from fox_agents.pool import has_pool
from fox_agents.solvers.memoryless import PlaysByChanceError, action_chances, has_memory
from fox_agents.solvers.resources import OnProgress, TooLargeError
from fox_envs import Decisions, Policy, States
from fox_envs.arrays import Floats, Ints
from fox_envs.engine.chance import seed_word
from fox_envs.engine.records import Ending
from fox_envs.saved_state import records_in
from fox_envs.task import Task
from fox_train.evaluation.columns import Columns, rows_of
from fox_train.evaluation.contest import Terms
from fox_train.evaluation.intervals import Interval, over_games

_GROUPS = 10
# Playing on from sampled decisions costs about as much as the games themselves.
_PLAYOUTS, _GAMES_A_SAMPLE, _FEWEST_SAMPLES, _MOST_SAMPLES = 32, 16, 200, 4000


@dataclass(frozen=True)
class Calibration:
    """A tenth of the decisions, in the order of the critic's values."""

    predicted: float
    true: float
    ci95: Interval
    decisions: int


@dataclass(frozen=True)
class CriticReport:
    """In win chances: (return + 1) / 2. Q-values are judged on the moves that were taken."""

    has_q_values: bool
    discount: float
    #: Whether the true values are exact, and how they were found.
    exact: bool
    basis: str
    #: Its mean value less the true one.
    bias: float
    bias_ci95: Interval
    #: None if no game can be played on from the middle, as with a memory.
    rmse: float | None
    rmse_ci95: Interval | None
    #: The highest Q-value less the true value of that move.
    overestimate: float | None
    overestimate_ci95: Interval | None
    calibration: list[Calibration]


class _Errors(NamedTuple):
    """Unbiased estimates for some decisions."""

    games: Ints
    squares: Floats
    #: How much further the highest Q-value is above its truth than that of the move taken.
    excess: Floats


def judge_critic(
    terms: Terms, agent: Policy, decisions: Columns, has_table: bool, report: OnProgress
) -> tuple[CriticReport, Floats]:
    """With each decision's true value, or an unbiased estimate from the rest of its game."""
    task, games, given = terms.task, decisions["game"], decisions["critic"]
    discount, outcomes = checked_discount(agent.name, agent.discount), decisions["outcome"]
    # Tables hold win chances, which know no discount and pay nothing for a truncation.
    is_cut_short = bool((outcomes == Ending.TRUNCATION.value).any())
    counted = discount if discount < 1 or is_cut_short else None
    has_table &= counted is None
    can_go_on = not (has_pool(task) or (decisions["action"] < 0).any()) and not any(
        has_memory(each, task.rules) for each in (agent, *task.others.distinct)
    )
    listed, errors = None, None
    if can_go_on and not (is_cut_short or task.rule_sets.is_list):
        with contextlib.suppress(TooLargeError, PlaysByChanceError):
            if can_be_listed(one := task.under(task.rules), agent):
                listed = _listed(one, agent, decisions, discount, report)
    if listed is not None:
        (truth, excess), basis = listed, "exact, by policy evaluation"
        errors = _Errors(games, (given - truth) ** 2, excess)
    else:
        truth = _from_the_games(decisions, has_table, counted)
        basis = "estimated from how its games went on" + ", luck aside" * has_table
        if can_go_on:
            errors = _played_out(terms, agent, decisions, has_table, counted, report)
            basis += (
                f"; for the error, by playing on from {len(errors.games):,} decisions, "
                f"{_PLAYOUTS} times each"
            )

    bias = over_games(given - truth, games)
    rmse, rmse_ci95 = (None, None) if errors is None else _root_mean(errors)
    overestimate, overestimate_ci95 = _overestimate(decisions, bias, errors)
    found = CriticReport(
        has_q_values="critic_action" in decisions,
        discount=discount,
        exact=listed is not None,
        basis=basis,
        bias=bias[0],
        bias_ci95=bias[1],
        rmse=rmse,
        rmse_ci95=rmse_ci95,
        overestimate=overestimate,
        overestimate_ci95=overestimate_ci95,
        calibration=[*_calibration(given, truth, games)],
    )
    return found, truth


def _root_mean(errors: _Errors) -> tuple[float, Interval]:
    mean, interval = over_games(errors.squares, errors.games)
    root, low, high = (math.sqrt(max(each, 0)) for each in (mean, *interval))
    return root, (low, high)


def _from_the_games(decisions: Columns, has_table: bool, discount: float | None) -> Floats:
    games = decisions["game"]
    lasts = np.searchsorted(games, games, "right") - 1
    if not has_table:
        return worth(decisions["outcome"], lasts - np.arange(len(games)), discount)
    lost = decisions["loss"].cumsum()
    left: Floats = decisions["win_chance"] - (lost[lasts] - lost)
    return left


def _listed(
    task: Task[Any], agent: Policy, decisions: Columns, discount: float, report: OnProgress
) -> tuple[Floats, Floats]:
    """The true values and the `excess`."""
    states = States.of_records(task.game, records_in(task.game, decisions))
    count, has_q_values = len(states), "critic_action" in decisions
    if has_q_values:
        others = np.flatnonzero(decisions["critic_action"] != decisions["action"])
        rows = np.r_[:count, others]
        actions = np.r_[decisions["action"], decisions["critic_action"][others]]
    else:
        chances = action_chances(agent, Decisions.of_records(task.game, states.records.copy()))
        rows, actions = np.nonzero(chances)
    after = States.of_records(task.game, states.records.take(rows))
    after.apply(actions)
    values = exact_values(task, agent, after.records, decisions["seat"][rows], discount, report)
    if not has_q_values:
        return np.bincount(rows, values * chances[rows, actions]).astype(float), np.zeros(count)
    taken, highest = values[:count], values[:count].copy()
    highest[others] = values[count:]
    return taken, _excess(decisions, taken, highest)


def _excess(decisions: Columns, taken: Floats, highest: Floats) -> Floats:
    excess: Floats = decisions["critic_highest"] - highest - (decisions["critic"] - taken)
    return excess


def _played_out(
    terms: Terms,
    agent: Policy,
    decisions: Columns,
    has_table: bool,
    discount: float | None,
    report: OnProgress,
) -> _Errors:
    count = min(max(terms.games // _GAMES_A_SAMPLE, _FEWEST_SAMPLES), _MOST_SAMPLES)
    rows = np.random.default_rng(terms.seed).permutation(len(decisions["game"]))[:count]
    sample = rows_of(decisions, np.sort(rows))
    rule_sets, (squares, excess) = sample["game"] // terms.share, np.zeros((2, len(rows)))
    for number in np.unique(rule_sets).tolist():
        report("Playing on from its decisions", float(np.mean(rule_sets < number)))
        some, first = (
            rows_of(sample, at := np.flatnonzero(rule_sets == number)),
            number * terms.share,
        )
        task, perfect = (
            terms.task.under(terms.rules_of(first)),
            terms.judge_of(first) if has_table else None,
        )
        true = PlayedOut(task, agent, perfect, _PLAYOUTS, seed_word(terms.seed), discount)
        records, has_q_values = records_in(task.game, some), "critic_action" in some
        actions = some["action"] if has_q_values else None
        # A position that was sampled twice gets other dice, or the interval would be too narrow.
        taken, variances = true.estimates(records, at, np.arange(len(at)), actions)
        # The playouts' own luck would count as the critic's error.
        squares[at] = (some["critic"] - taken) ** 2 - variances
        if has_q_values:
            highest, others = taken.copy(), np.flatnonzero(some["critic_action"] != some["action"])
            highest[others] = true.estimates(records, at, others, some["critic_action"][others])[0]
            excess[at] = _excess(some, taken, highest)
    return _Errors(sample["game"], squares, excess)


def _overestimate(
    decisions: Columns, bias: tuple[float, Interval], errors: _Errors | None
) -> tuple[float, Interval] | tuple[None, None]:
    if "critic_action" not in decisions:
        return None, None
    if (decisions["critic_action"] == decisions["action"]).all():
        return bias
    if errors is None:
        return None, None
    excess, (low, high) = over_games(errors.excess, errors.games)
    return bias[0] + excess, (bias[1][0] + low, bias[1][1] + high)


def _calibration(given: Floats, truth: Floats, games: Ints) -> Iterator[Calibration]:
    # By value, so that decisions with equal values stay together.
    limits = np.quantile(given, np.arange(1, _GROUPS) / _GROUPS)
    groups = np.searchsorted(limits, given)
    for rows in (groups == group for group in np.unique(groups)):
        true = over_games(truth[rows], games[rows])
        yield Calibration(float(given[rows].mean()), *true, int(rows.sum()))

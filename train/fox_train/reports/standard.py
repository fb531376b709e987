"""Scores on the standard benchmark, from 0 for random play to 1 for perfect play."""

import dataclasses
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fox_agents import solve
from fox_agents.registry import load_task
from fox_agents.solvers.shipped import shipped_solution
from fox_envs import FoxError
from fox_envs.arrays import Floats
from fox_envs.settings.files import CONFIGS
from fox_train.evaluation.evaluate import evaluate
from fox_train.evaluation.intervals import Interval, t_quantile, wilson
from fox_train.json_files import read_json
from fox_train.runs.methods import by_task_and_method
from fox_train.runs.protocol import RANDOM_GAMES, TASKS, Protocol, StandardTask
from fox_train.runs.stored import StoredRun
from fox_train.versions import versions

FORMAT_VERSION = 1
_RESAMPLES = 10_000
# A loop of one's own may end a little past its budget.
_SLACK = 1.02


@dataclass(frozen=True)
class Scale:
    task: str
    rules_hash: str
    #: The win rates that score 0 and 1.
    random: float
    perfect: float
    #: Otherwise `perfect` is a bound, and each score a lower limit.
    exact: bool


@dataclass(frozen=True)
class Scored:
    name: str
    #: By [task][seed]. A run that is missing has no win rate, and scores 0.
    win_rates: list[list[float | None]]
    scores: list[list[float]]
    iqm: float
    ci95: Interval
    #: Whether these are the results that come with the package.
    shipped: bool = False

    @property
    def label(self) -> str:
        return self.name + " (ours)" * self.shipped


@dataclass(frozen=True)
class StandardReport:
    protocol: str
    steps: int
    versions: dict[str, str]
    tasks: list[Scale]
    methods: list[Scored]

    def to_dict(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, **dataclasses.asdict(self)}


def shipped_file(protocol: Protocol) -> Path:
    return CONFIGS / "standard" / f"{protocol.name}.json"


def measure_scales(progress: bool) -> list[Scale]:
    """The first call solves the held-out rule sets, which takes a minute or two."""
    return [_scale(task, progress) for task in TASKS]


def keeping_to(protocol: Protocol, runs: Sequence[StoredRun]) -> list[StoredRun]:
    """Those of some finished runs that count. It warns of the others, once for each reason."""
    by_breach: dict[str | None, list[StoredRun]] = defaultdict(list)
    for run in runs:
        by_breach[_breach(protocol, run)].append(run)
    kept = by_breach.pop(None, [])
    left_out = [
        f"{first.folder}{f' and {len(more)} more' * bool(more)}: {breach}"
        for breach, (first, *more) in by_breach.items()
    ]
    if not kept:
        raise FoxError(f"no run keeps to {protocol.name}; {left_out[0]}")
    for each in left_out:
        warnings.warn(f"{protocol.name} leaves out {each}", stacklevel=2)
    return kept


def standard_report(
    protocol: Protocol, runs: Sequence[StoredRun], scales: list[Scale]
) -> StandardReport:
    """Of runs that keep to the protocol."""
    rates: dict[str, list[list[float | None]]] = defaultdict(
        lambda: [[None] * protocol.seeds for _ in TASKS]
    )
    for name, run in _named(runs):
        place = [task.rule_sets.hash for task in TASKS].index(run.rule_sets.hash)
        rates[name][place][run.recipe.seed] = run.best_win_rate
    methods = [scored(protocol, name, each, scales) for name, each in rates.items()]
    if shipped_file(protocol).exists():
        ours = read_json(shipped_file(protocol), StandardReport, FORMAT_VERSION).methods
        methods += [scored(protocol, each.name, each.win_rates, scales, True) for each in ours]
    methods.sort(key=lambda method: -method.iqm)
    return StandardReport(protocol.name, protocol.steps, versions(), scales, methods)


def interquartile_mean(scores: Floats) -> Floats:
    """Along the last axis, without its lowest and highest quarter, each rounded down."""
    cut = scores.shape[-1] // 4
    means: Floats = np.sort(scores)[..., cut : scores.shape[-1] - cut].mean(axis=-1)
    return means


def iqm_interval(scores: Floats, least_margin: float = 0) -> Interval:
    """Student's, for the interquartile mean of scores by [task, seed].

    Its deviation is a bootstrap's, whose seeds are normal with each task's mean and deviation.
    Drawing from the few seeds themselves would miss most of what a task with wild ones can do.
    """
    means, spreads = scores.mean(axis=1)[:, None], scores.std(axis=1, ddof=1)[:, None]
    drawn = np.random.default_rng(0).normal(means, spreads, (_RESAMPLES, *scores.shape))
    deviation = float(interquartile_mean(drawn.reshape(_RESAMPLES, -1)).std())
    margin = max(t_quantile(scores.shape[1] - 1) * deviation, least_margin)
    # With endless seeds the quarters fall elsewhere, so it reaches round that figure too.
    centres = [float(interquartile_mean(each.ravel())) for each in (scores, drawn)]
    return min(centres) - margin, max(centres) + margin


def _scale(task: StandardTask, progress: bool) -> Scale:
    judged = load_task(task.rule_sets.held_out())
    if judged.rule_sets.is_list:
        best: Any = evaluate(judged, "random", games=1, solve=True, progress=progress).reference
    # A task's bound never changes, even if a tighter one is shipped or proved.
    elif not (best := shipped_solution(judged)) or best.detail != task.detail:
        best = solve(judged.rules, detail=task.detail, progress=progress)
    (random,) = evaluate(judged, "random", games=RANDOM_GAMES, regret=False).results
    return Scale(task.name, task.rule_sets.hash, random.win_rate, best.value, best.exact)


def _breach(protocol: Protocol, run: StoredRun) -> str | None:
    recipe = run.recipe
    if run.rule_sets.hash not in [task.rule_sets.hash for task in TASKS]:
        return "its rules are no task's (a family's need observe_rules, and the others not)"
    breaches = {
        "it has another opponent or partners": (
            recipe.partner or recipe.opponent not in ("", run.rule_sets.first_game.baseline)
        ),
        f"it took over {protocol.steps:,} steps": run.steps > _SLACK * protocol.steps,
        f"its seed is over {protocol.seeds - 1}": recipe.seed >= protocol.seeds,
        f"it was scored on under {protocol.final_games:,} games (final_games)": (
            run.results[0].games < protocol.final_games
        ),
        "it had a warm start": recipe.warm_start,
    }
    return next((breach for breach, holds in breaches.items() if holds), None)


def _named(runs: Sequence[StoredRun]) -> list[tuple[str, StoredRun]]:
    """By its algorithm, whose settings may differ between tasks but not within one."""
    named = []
    for task, methods in by_task_and_method(runs).items():
        names = [repeats[0].recipe.algorithm for repeats in methods.values()]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise FoxError(f"{twice} has runs of several settings on {task}; keep those of one")
        named += [(run.recipe.algorithm, run) for repeats in methods.values() for run in repeats]
    return named


def scored(
    protocol: Protocol,
    name: str,
    rates: list[list[float | None]],
    scales: list[Scale],
    shipped: bool = False,
) -> Scored:
    scores = [
        [0.0 if rate is None else (rate - at.random) / (at.perfect - at.random) for rate in of_task]
        for of_task, at in zip(rates, scales, strict=True)
    ]
    iqm = float(interquartile_mean(np.ravel(scores)))
    # Seeds that agree exactly, as when none won a game, still leave this much of a win rate unseen.
    _, unseen = wilson(0, protocol.seeds * protocol.final_games)
    least_margin = unseen / min(at.perfect - at.random for at in scales)
    return Scored(name, rates, scores, iqm, iqm_interval(np.array(scores), least_margin), shipped)

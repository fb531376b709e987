"""Finished runs beside the baselines and perfect play."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated

from pydantic import Field

from fox_agents.registry import load_opponent, standard_names
from fox_envs import FoxError
from fox_train.bench.timing import processor
from fox_train.evaluation.evaluate import evaluate
from fox_train.evaluation.intervals import Interval, student, wilson
from fox_train.evaluation.results import Estimate, Reference
from fox_train.reports.runs import Paths, StoredRun, find_runs, without_repeats
from fox_train.training.recipe_files import load_recipe
from fox_train.training.rivals import is_code
from fox_train.versions import versions

FORMAT_VERSION = 1

# These have a column of their own, or do not change what is learnt.
_NOT_THE_METHOD = {"algorithm", "steps", "seed", "device", "opponent"}
_NOT_THE_METHOD |= {"evaluations", "curve_games", "final_games"}


@dataclass(frozen=True)
class Baseline:
    agent: str
    win_rate: float
    ci95: Interval
    perfect_recall: bool
    less_luck: Estimate | None = None

    @property
    def best_estimate(self) -> tuple[float, Interval]:
        return _narrower(self.win_rate, self.ci95, self.less_luck)


@dataclass(frozen=True)
class Seed:
    seed: int
    games: Annotated[int, Field(ge=1)]
    win_rate: Annotated[float, Field(ge=0, le=1)]
    core_seconds: float
    less_luck: Estimate | None = None

    @property
    def best_estimate(self) -> tuple[float, Interval]:
        plain = wilson(round(self.win_rate * self.games), self.games)
        return _narrower(self.win_rate, plain, self.less_luck)


@dataclass(frozen=True)
class Method:
    name: str
    steps: int
    seeds: Annotated[list[Seed], Field(min_length=1)]

    @property
    def win_rate(self) -> float:
        return fmean(each.win_rate for each in self.seeds)

    @property
    def ci95(self) -> Interval | None:
        return student([each.win_rate for each in self.seeds]) if len(self.seeds) > 1 else None

    @property
    def best_estimate(self) -> tuple[float, Interval]:
        """Over the seeds, or else over the only seed's games."""
        if len(self.seeds) == 1:
            return self.seeds[0].best_estimate
        rates = [each.best_estimate[0] for each in self.seeds]
        return fmean(rates), student(rates)


def _narrower(rate: float, plain: Interval, less_luck: Estimate | None) -> tuple[float, Interval]:
    if less_luck is not None and less_luck.ci95[1] - less_luck.ci95[0] < plain[1] - plain[0]:
        return less_luck.win_rate, less_luck.ci95
    return rate, plain


@dataclass(frozen=True)
class Task:
    name: str
    rules_hash: str
    reference: Reference | None
    baselines: list[Baseline]
    methods: list[Method]


@dataclass(frozen=True)
class Report:
    #: That each baseline played.
    games: int
    seed: int
    processor: str
    versions: dict[str, str]
    tasks: list[Task]


def report(paths: Paths, games: int, seed: int, progress: bool = False) -> Report:
    """Reads the finished runs in these folders, and plays the built-in agents under their rules."""
    by_task: dict[str, list[StoredRun]] = defaultdict(list)
    for run in find_runs(paths):
        if run.win_rate is not None:
            by_task[run.task].append(run)
    if not by_task:
        raise FoxError("none of these runs has finished")
    tasks = [_task(runs, games, seed, progress) for _, runs in sorted(by_task.items())]
    return Report(games, seed, processor(), versions(), tasks)


def _task(runs: Sequence[StoredRun], games: int, seed: int, progress: bool) -> Task:
    by_method: dict[tuple[str, int], list[StoredRun]] = defaultdict(list)
    for run in runs:
        by_method[_method(run), run.steps].append(run)
    methods = [
        Method(*method, [_seed(run) for run in without_repeats(repeats)])
        for method, repeats in sorted(by_method.items())
    ]
    return Task(runs[0].task, runs[0].rules.hash, *_beside(runs[0], games, seed, progress), methods)


def _beside(
    run: StoredRun, games: int, seed: int, progress: bool
) -> tuple[Reference | None, list[Baseline]]:
    """Perfect play and the built-in agents, if the run's opponent is still to be had."""
    rules, opponent = run.rules, run.recipe.opponent
    try:
        if is_code(opponent):
            raise FoxError("its opponent is code, which a file may not name to run")
        rival = load_opponent(opponent or None, rules, progress=progress)
    except FoxError as error:
        warnings.warn(f"{run.folder} is shown without baselines: {error}", stacklevel=2)
        return None, []
    played = evaluate(
        rules, standard_names(rules), opponent=rival, games=games, seed=seed, progress=progress
    )
    return played.reference, [
        Baseline(each.agent, each.win_rate, each.ci95, each.perfect_recall, each.adjusted)
        for each in played.results
    ]


def _method(run: StoredRun) -> str:
    """The algorithm, and where the recipe differs from its default."""
    default = load_recipe(run.rules, algorithm=run.recipe.algorithm).to_dict()
    changes = (
        f"{key} {value}".lower().removesuffix(" true")
        for key, value in run.recipe.to_dict().items()
        if value != default[key] and key not in _NOT_THE_METHOD
    )
    return ", ".join([run.recipe.algorithm, *changes])


def _seed(run: StoredRun) -> Seed:
    assert run.win_rate is not None
    return Seed(run.recipe.seed, run.games, run.win_rate, run.core_seconds, run.less_luck)

"""Finished runs beside the baselines and perfect play."""

import warnings
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated

from pydantic import Field

from fox_agents.registry import load_opponent, standard_names
from fox_envs import FoxError
from fox_envs.rule_sets import held_out
from fox_train.evaluation.evaluate import evaluate
from fox_train.evaluation.intervals import Interval, student
from fox_train.evaluation.results import Estimate, Reference, narrower, narrower_over
from fox_train.runs.methods import by_task_and_method, full_name
from fox_train.runs.rivals import is_code
from fox_train.runs.stored import Paths, StoredRun, finished_runs
from fox_train.versions import processor, versions

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Baseline:
    agent: str
    win_rate: float
    ci95: Interval
    perfect_recall: bool
    less_luck: Estimate | None = None

    @property
    def best_estimate(self) -> tuple[float, Interval]:
        return narrower(self.win_rate, self.ci95, self.less_luck)


@dataclass(frozen=True)
class Seed:
    seed: int
    games: Annotated[int, Field(ge=1)]
    win_rate: Annotated[float, Field(ge=0, le=1)]
    core_seconds: float
    less_luck: Estimate | None = None

    @property
    def best_estimate(self) -> tuple[float, Interval]:
        return narrower_over(self.games, self.win_rate, self.less_luck)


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


@dataclass(frozen=True)
class Task:
    name: str
    rules_hash: str
    reference: Reference | None
    baselines: list[Baseline]
    methods: list[Method]
    title: str = ""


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
    tasks = []
    for name, groups in by_task_and_method(finished_runs(paths)).items():
        methods = [
            Method(full_name(runs[0]) or method, _steps(runs), list(map(_seed, runs)))
            for method, runs in groups.items()
        ]
        methods.sort(key=lambda method: (method.name, method.steps))
        first = next(iter(groups.values()))[0]
        beside = _beside(first, games, seed, progress)
        tasks.append(Task(name, first.rules.hash, *beside, methods, first.title))
    return Report(games, seed, processor(), versions(), tasks)


def _beside(
    run: StoredRun, games: int, seed: int, progress: bool
) -> tuple[Reference | None, list[Baseline]]:
    """Perfect play and the built-in agents, if the run's opponent is still to be had."""
    rules, opponent, partner = held_out(run.rules), run.recipe.opponent, run.recipe.partner
    try:
        if any(map(is_code, (opponent, *partner))):
            role = "partner" if partner else "opponent"
            raise FoxError(f"its {role} is code, which a file may not name to run")
        rival = load_opponent(opponent or None, rules, partner=partner or None, progress=progress)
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


def _steps(runs: list[StoredRun]) -> int:
    return round(fmean(run.steps for run in runs))


def _seed(run: StoredRun) -> Seed:
    assert run.win_rate is not None
    return Seed(run.recipe.seed, run.games, run.win_rate, run.core_seconds, run.less_luck)

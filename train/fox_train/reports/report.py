"""Finished runs beside the baselines and perfect play."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Annotated, Self

from pydantic import Field

from fox_agents.registry import load_task, standard_names
from fox_envs import FoxError
from fox_envs.settings.validation import checked_number
from fox_train.evaluation.evaluate import MAX_GAMES, evaluate
from fox_train.evaluation.intervals import Interval, over_rule_sets, over_seeds, wilson
from fox_train.evaluation.no_regret import CUT_SHORT
from fox_train.evaluation.references import References
from fox_train.evaluation.results import AgentResult, Estimate, Reference, best_of
from fox_train.runs.agent_names import is_code
from fox_train.runs.methods import by_task_and_method, full_names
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
    #: For a list of rules, each one's.
    regrets: list[float] = field(default_factory=list)
    #: Whether a game reached max_turns.
    truncated: bool = False

    @property
    def best_estimate(self) -> tuple[float, Interval]:
        return best_of(self.win_rate, self.ci95, self.less_luck)

    def regret(self, best: Reference) -> tuple[float, Interval] | None:
        return _regret(best, self.best_estimate, [self])


@dataclass(frozen=True)
class Seed:
    seed: int
    games: Annotated[int, Field(ge=1)]
    win_rate: Annotated[float, Field(ge=0, le=1)]
    core_seconds: float
    less_luck: Estimate | None = None
    #: As a `Baseline` has them.
    regrets: list[float] = field(default_factory=list)
    truncated: bool = False

    @classmethod
    def of(cls, run: StoredRun, result: AgentResult, regrets: list[float] | None = None) -> Self:
        """From a result of the run's closing comparison, by default with its own regrets."""
        own = _baseline(result)
        figures = result.games, result.win_rate, run.core_seconds, result.adjusted
        regrets = own.regrets if regrets is None else regrets
        return cls(run.recipe.seed, *figures, regrets, own.truncated)

    @property
    def ci95(self) -> Interval:
        return wilson(round(self.win_rate * self.games), self.games)

    @property
    def best_estimate(self) -> tuple[float, Interval]:
        return best_of(self.win_rate, self.ci95, self.less_luck)


@dataclass(frozen=True)
class Method:
    name: str
    steps: int
    seeds: Annotated[list[Seed], Field(min_length=1)]

    @property
    def win_rate(self) -> float:
        return fmean(each.win_rate for each in self.seeds)

    @property
    def ci95(self) -> Interval:
        """Over the seeds, or else over the only seed's games."""
        rates = [each.win_rate for each in self.seeds]
        return over_seeds(rates, [each.ci95 for each in self.seeds])

    @property
    def best_estimate(self) -> tuple[float, Interval]:
        rates, intervals = zip(*(each.best_estimate for each in self.seeds), strict=True)
        return fmean(rates), over_seeds(rates, intervals)

    def regret(self, best: Reference) -> tuple[float, Interval] | None:
        return _regret(best, self.best_estimate, self.seeds)


def _regret(
    best: Reference, estimate: tuple[float, Interval], played: Sequence[Baseline | Seed]
) -> tuple[float, Interval] | None:
    """As an evaluation gives it. The solvers say nothing of games that max_turns cut short."""
    if any(each.truncated or len(each.regrets) != len(played[0].regrets) for each in played):
        return None
    rate, (low, high) = estimate
    interval = best.value - high, best.value - low
    if played[0].regrets:
        interval = over_rule_sets([each.regrets for each in played], interval)
    return best.value - rate, interval


@dataclass(frozen=True)
class TaskReport:
    name: str
    rules_hash: str
    reference: Reference | None
    baselines: list[Baseline]
    methods: list[Method]
    title: str = ""
    #: Why an agent has no regret, and which command gives it.
    no_regret: str = ""
    #: Whether a pool holds some of the other seats.
    has_pool: bool = False


@dataclass(frozen=True)
class Report:
    #: That each baseline played.
    games: int
    seed: int
    processor: str
    versions: dict[str, str]
    tasks: list[TaskReport]


def report(paths: Paths, games: int, seed: int, progress: bool = False) -> Report:
    """Reads the finished runs in these folders, and plays the built-in agents under their rules."""
    games, seed = checked_number("games", games, 1, MAX_GAMES), checked_number("seed", seed, 0)
    tasks = []
    for name, groups in by_task_and_method(finished_runs(paths)).items():
        first = next(iter(groups.values()))[0]
        best, baselines, best_of_each, why = _beside(first, games, seed, progress)
        names = full_names(groups)
        methods = [
            Method(
                names[method],
                round(fmean(run.steps for run in runs)),
                [Seed.of(run, run.results[0], _regrets(run, best_of_each)) for run in runs],
            )
            for method, runs in groups.items()
        ]
        methods.sort(key=lambda method: (method.name, method.steps))
        is_cut_short = any(seed.truncated for method in methods for seed in method.seeds)
        why = why or CUT_SHORT * is_cut_short
        about = first.title, why, first.has_pool
        tasks.append(TaskReport(name, first.rule_sets.hash, best, baselines, methods, *about))
    return Report(games, seed, processor(), versions(), tasks)


def _beside(
    run: StoredRun, games: int, seed: int, progress: bool
) -> tuple[Reference | None, list[Baseline], list[float], str]:
    """Perfect play and the built-in agents, if the run's opponent is still to be had.

    For a list of rules, also what perfect play wins under each. Last, why there is no regret.
    """
    rule_sets, opponent, partner = run.rule_sets.held_out(), run.recipe.opponent, run.recipe.partner
    try:
        if any(map(is_code, (opponent, *partner))):
            role = "partner" if partner else "opponent"
            raise FoxError(f"its {role} is code, which a file may not name to run")
        task = load_task(rule_sets, opponent or None, partner or None, progress=progress)
    except FoxError as error:
        warnings.warn(f"{run.folder} is shown without baselines: {error}", stacklevel=2)
        return None, [], [], f"There is no regret without the run's other players: {error}."
    played = evaluate(task, standard_names(rule_sets), games=games, seed=seed, progress=progress)
    best_of_each = []
    if played.reference is not None and rule_sets.is_list:
        findings = References(task).findings()
        best_of_each = [each.solution.value for each in findings if each.solution is not None]
    return played.reference, list(map(_baseline, played.results)), best_of_each, played.no_regret


def _baseline(result: AgentResult) -> Baseline:
    return Baseline(
        result.agent,
        result.win_rate,
        result.ci95,
        result.perfect_recall,
        result.adjusted,
        [each.regret for each in result.by_rule_set if each.regret is not None],
        bool(result.outcomes.get("truncation")),
    )


def _regrets(run: StoredRun, best_of_each: list[float]) -> list[float]:
    """A run may have ended before perfect play was known, or with a looser bound on it."""
    result = run.results[0]
    return [
        each.regret if result.adjusted and each.regret is not None else best - each.win_rate
        for best, each in zip(best_of_each, result.by_rule_set, strict=False)
    ]

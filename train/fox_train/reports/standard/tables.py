"""The report's tables and sentences as plain text, for a terminal, Markdown and LaTeX alike."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from fox_train.evaluation.intervals import Interval
from fox_train.evaluation.tables import rounded_up
from fox_train.learners.algorithm import TRACKS
from fox_train.reports.standard.scoring import SCRIPTS, Scale, Scored, StandardReport
from fox_train.runs.protocol import standard_protocol

NO_RUNS = "no runs"
_MAIN_KINDS = 2
_MISSING = " With !, runs failed or were refused, and score 0."


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    #: How to read it.
    key: str
    #: How many of the first columns are text, and not figures.
    names: int = 1

    def on_its_side(self) -> "Table":
        headings, *rows = map(list, zip(["", *self.headings[1:]], *self.rows, strict=True))
        return self._replace(headings=headings, rows=rows)


def all_tables(report: StandardReport) -> list[Table]:
    made = (headline, scores, regrets, improvements, mistakes, recipes, scales)
    return [table for table in (make(report) for make in made) if table.rows]


def headline(report: StandardReport) -> Table:
    protocol = standard_protocol(report.protocol)
    order = 1 if protocol.headline == "mean" else -1
    rows = []
    for method in report.methods:
        first, second = [(method.mean, method.mean_ci95), (method.iqm, method.ci95)][::order]
        tied = _worst_tasks(report, method)
        worst = f"{method.worst:z.3f} " + (f"on {len(tied)} tasks" if tied[1:] else tied[0])
        lead = _estimate(*first, mark="!" * bool(method.missing_runs))
        rows.append([method.track, method.label, lead, worst, _estimate(*second)])
    first_name, second_name = ["Mean", "IQM"][::order]
    tracks = "; ".join(TRACKS[name] for name in report.tracks if name != SCRIPTS)
    key = (
        f"{report.protocol}: {len(report.tasks)} tasks, with {protocol.seeds} seeds of "
        f"{report.steps:,} steps. Random play scores 0 and perfect play 1, with 95% intervals in "
        "brackets. IQM is the interquartile mean. A learner is ranked within its track, by what "
        f"it may use: {tracks}. Scripts do not learn."
    ) + _MISSING * any(method.missing_runs for method in report.methods)
    return Table(
        "Scores", ["Track", "Learner", first_name, "Worst task", second_name], rows, key, 2
    )


def scores(report: StandardReport) -> Table:
    rows = []
    for method in report.methods:
        each = zip(report.tasks, method.scores, method.regrets, strict=True)
        cells = [
            f"{fmean(seeds):z.3f}" + "+" * (not at.exact) + "!" * (None in regrets)
            for at, seeds, regrets in each
        ]
        rows.append([method.label, *cells])
    key = f"Each task's score on {report.protocol}, as the mean over the seeds."
    if standard_protocol(report.protocol).lowest_score == 0:
        key += " A run below random play scores 0."
    if not all(at.exact for at in report.tasks):
        key += " With +, it is against a bound, and so a lower limit."
    key += _MISSING * any(method.missing_runs for method in report.methods)
    return Table("By task", ["Learner", *_names(report)], rows, key)


def regrets(report: StandardReport) -> Table:
    rows = [[method.label, *map(_mean_regret, method.regrets)] for method in report.methods]
    key = "Points of win chance below perfect play or its bound."
    if any(cell.endswith("!") for row in rows for cell in row[1:]):
        key += " With !, some runs are missing."
    if any(at.perfect is None for at in report.tasks):
        key += " In self-play it is the exploitability."
    return Table("Regret", ["Learner", *_names(report)], rows, key)


def improvements(report: StandardReport) -> Table:
    rows = [
        [each.method, each.over, _estimate(each.probability, each.ci95, decimals=2)]
        for each in report.improvements
    ]
    key = "The chance that a run outscores one of the other learner, on a task drawn evenly."
    return Table("Probability of improvement", ["Learner", "Over", "Probability"], rows, key, 2)


def mistakes(report: StandardReport) -> Table:
    examined = [method for method in report.methods if method.mistakes]
    rows = [
        [task, *(_main_kinds(method.mistakes.get(task)) for method in examined)]
        for task in _names(report)
        if examined
    ]
    headings = ["Task", *(method.label for method in examined)]
    key = "The costliest kinds, each with its share of what all mistakes lost."
    if not all(at.exact for at in report.tasks):
        key += " Where perfect play is a bound, the script planner judges them, its own too."
    return Table("Main mistakes", headings, rows, key, len(headings))


def recipes(report: StandardReport) -> Table:
    rows = [[method.label, *row] for method in report.methods for row in _recipes_of(method)]
    key = "A learner's first row has the keys that all of its tasks share."
    return Table("Recipes", ["Learner", "Tasks", "Keys"], rows, key, 3)


def scales(report: StandardReport) -> Table:
    rows = [[at.task, *_ends(at)] for at in report.tasks]
    return Table("Scales", ["Task", "Random play", "Perfect play"], rows, "What scores 0, and 1.")


def claims(report: StandardReport) -> Iterator[str]:
    """A sentence to cite for each of the user's learners, or else for each of ours."""
    protocol = standard_protocol(report.protocol)
    learners = [method for method in report.methods if method.track != SCRIPTS]
    for method in [each for each in learners if not each.shipped] or learners:
        name, figure, (low, high) = (
            ("a mean score", method.mean, method.mean_ci95)
            if protocol.headline == "mean"
            else ("an interquartile mean score", method.iqm, method.ci95)
        )
        missing, runs = method.missing_runs, len(report.tasks) * protocol.seeds
        worst = ", ".join(_worst_tasks(report, method))
        yield (
            f"On the {method.track} track of the fox-envs benchmark {report.protocol}, where "
            f"random play scores 0 and perfect play 1, {method.name} has {name} of {figure:z.3f} "
            f"(95% interval {low:z.3f} to {high:z.3f}) over {len(report.tasks)} tasks and "
            f"{protocol.seeds} seeds of {report.steps:,} steps"
            + f", with {missing} of the {runs} runs missing and scored 0" * bool(missing)
            + f"; its worst score is {method.worst:z.3f}, on {worst}."
        )


def _names(report: StandardReport) -> list[str]:
    return [at.task for at in report.tasks]


def _worst_tasks(report: StandardReport, method: Scored) -> list[str]:
    each = zip(_names(report), method.scores, strict=True)
    return [task for task, seeds in each if math.isclose(fmean(seeds), method.worst)]


def _estimate(figure: float, interval: Interval, decimals: int = 3, mark: str = "") -> str:
    middle, low, high = (f"{each:z.{decimals}f}" for each in (figure, *interval))
    return f"{middle}{mark} ({low} to {high})"


def _mean_regret(seeds: list[float | None]) -> str:
    finished = [regret for regret in seeds if regret is not None]
    return f"{100 * fmean(finished):z.2f}" + "!" * (None in seeds) if finished else NO_RUNS


def _main_kinds(lost: dict[str, float] | None) -> str:
    if lost is None:
        return NO_RUNS
    shares = {kind: each / sum(lost.values()) for kind, each in lost.items()}
    main = sorted(shares, key=lambda kind: -shares[kind])[:_MAIN_KINDS]
    return ", ".join(f"{kind} {shares[kind]:.0%}" for kind in main) or "none found"


def _recipes_of(method: Scored) -> list[list[str]]:
    said = {
        task: [f"{key} {_as_typed(value)}" for key, value in keys.items()]
        for task, keys in method.recipes.items()
    }
    first, *others = [*said.values()] or [[]]
    shared = [each for each in first if all(each in keys for keys in others)]
    tasks_by_keys = defaultdict(list)
    for task, keys in said.items():
        tasks_by_keys[", ".join(each for each in keys if each not in shared)].append(task)
    rows = [["all", ", ".join(shared)]]
    rows += [[", ".join(tasks), keys] for keys, tasks in tasks_by_keys.items()]
    return [row for row in rows if row[1]]


def _as_typed(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_typed, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


def _ends(at: Scale) -> list[str]:
    if at.perfect is None:
        return [f"is exploited by {100 * at.span:.2f} points", "is exploited by none"]
    perfect = f"{at.perfect:.2%}" if at.exact else f"at most {rounded_up(at.perfect)}"
    return [f"wins {at.random:.2%}", f"wins {perfect}"]

"""A report as a page of Markdown."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from fox_agents.system.terminal import printable
from fox_train.evaluation.answer import POOL_BOUND
from fox_train.evaluation.intervals import Interval
from fox_train.evaluation.results import Reference
from fox_train.evaluation.tables import recall_label, rounded_up
from fox_train.reports.report import Baseline, Method, Report, TaskReport

_HEADINGS = ["Agent", "Win rate", "95% interval", "Regret", "95% interval"]
_HEADINGS += ["Steps", "Seeds", "Core-seconds a run"]


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def page(report: Report) -> str:
    played = sorted({each.games for task in report.tasks for m in task.methods for each in m.seeds})
    packages = ", ".join(f"{name} {version}" for name, version in report.versions.items())
    method = (
        f"Each built-in agent played the same {report.games:,} games of seed {report.seed}, and "
        "has Wilson's interval. A learner's win rate is the mean over its training seeds, each on "
        f"{' or '.join(f'{games:,}' for games in played)} fresh games, with Student's interval "
        "over those seeds, or that of their games if it is wider. A learner is named by its "
        "algorithm and by where its recipe differs from the default. "
        "Regret is in points below perfect play, and is an upper limit beside "
        "a bound. Where an exact table judged the games, it leaves out their luck, so it need not "
        "match the win rate. A single seed's interval is over its games. "
        "Core-seconds count learning alone. "
        + as_markdown(f"Reported on {report.processor}, with {packages}.")
    )
    return "\n".join(
        [textwrap.fill(method, 100, break_on_hyphens=False) + "\n", *map(_section, report.tasks)]
    )


def _section(task: TaskReport) -> str:
    best = task.reference
    rows = [
        _row(recall_label(each.agent, each.perfect_recall), each, best) for each in task.baselines
    ]
    names = Counter(method.name for method in task.methods)
    rows += [_learner_row(method, best, names[method.name] > 1) for method in task.methods]
    entries: list[Baseline | Method] = [*task.baselines, *task.methods]
    rates = [each.best_estimate[0] for each in entries]
    ranked = [row for _, row in sorted(zip(rates, rows, strict=True), reverse=True)]
    if best is not None:
        value = f"at most {rounded_up(best.value)}" if not best.exact else f"{best.value:.2%}"
        name = recall_label("perfect play", best.perfect_recall)
        ranked.insert(0, [f"**{name}**", value, "exact" if best.exact else "a bound"])
    padded = (row + [""] * (len(_HEADINGS) - len(row)) for row in ranked)
    headings = _HEADINGS.copy()
    if any(len(each.regrets) > 1 for each in task.baselines):
        headings[headings.index("Regret") + 1] += " over rule sets"
    note = f"\n{as_markdown(task.no_regret)}\n" * bool(task.no_regret)
    if task.has_pool and best is not None:
        note += f"\nPerfect play is known only by a bound. {POOL_BOUND}\n"
    return f"## {as_markdown(task.title or task.name)}\n\n{markdown_table(headings, padded)}{note}"


def _row(name: str, entry: Baseline | Method, best: Reference | None) -> list[str]:
    played = [as_markdown(name), f"{entry.win_rate:.2%}", _span(entry.ci95)]
    if best is None or (found := entry.regret(best)) is None:
        return [*played, "", ""]
    regret, interval = found
    return [*played, f"{100 * regret:z.2f}", _span(interval)]


def _span(interval: Interval) -> str:
    return f"{100 * interval[0]:z.2f} to {100 * interval[1]:z.2f}"


def _learner_row(method: Method, best: Reference | None, shares_name: bool) -> list[str]:
    cost = fmean(each.core_seconds for each in method.seeds)
    training = [f"{method.steps:,}", str(len(method.seeds)), f"{cost:,.0f}"]
    name = method.name + f", {method.steps:,} steps" * shares_name
    return _row(name, method, best) + training


def as_markdown(name: str) -> str:
    """Names stay text, whatever Markdown or HTML would make of them."""
    return re.sub(r"[\\`*\[\]<>|&~#!$]|\b_|_\b", r"\\\g<0>", printable(name))

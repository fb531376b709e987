"""An evaluation as tables for a terminal."""

import io
import math
import textwrap
from collections.abc import Callable, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fox_agents.terminal import printable
from fox_envs import Rules
from fox_train.evaluation.intervals import Interval
from fox_train.evaluation.results import AgentResult, Evaluation, Reference


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> Table:
    """The first `names` columns are text, and the rest are figures."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, heading in enumerate(headings):
        made.add_column(heading, justify="left" if number < names else "right", overflow="fold")
    for row in rows:
        made.add_row(*(Text(printable(cell)) for cell in row))
    return made


def as_text(printing: Callable[[Console], None]) -> str:
    """With plain rules, since the caller may print it in an encoding such as cp1252."""
    text = io.StringIO()
    printing(Console(file=text, width=200, markup=False, emoji=False, force_jupyter=False))
    return text.getvalue().replace(box.SIMPLE_HEAD.head_row_horizontal, "-").rstrip()


def title(rules: Rules) -> str:
    return f"{rules.game}, {rules.players} players (rules {rules.hash})"


def rounded_up(bound: float) -> str:
    return f"{math.ceil(1e4 * bound) / 1e4:.2%}"


def recall_label(name: str, perfect_recall: bool) -> str:
    return f"{name} (perfect recall)" if perfect_recall else name


def seat_headings(by_seat: Sequence[float]) -> list[str]:
    """None for a team."""
    return [f"seat {seat}" for seat in range(len(by_seat))] if len(by_seat) > 1 else []


def print_evaluation(evaluation: Evaluation, console: Console) -> None:
    results = evaluation.results
    against = f" against {printable(evaluation.opponent)}" if evaluation.opponent else ""
    console.print(
        f"{title(evaluation.rules)}: "
        f"{results[0].games:,} games each{against}, seed {evaluation.seed}"
    )
    tables = [_win_rates(results)]
    if evaluation.reference is not None:
        tables.append(_regrets(results, evaluation.reference))
    tables.append(_endings(results))
    if evaluation.differences:
        tables.append(_differences(evaluation))
    for each in tables:
        console.print()
        console.print(each)
    for result in results:
        _print_mistakes(result, console)


def _label(result: AgentResult) -> str:
    return recall_label(result.agent, result.perfect_recall)


def _span(interval: Interval) -> str:
    return f"{100 * interval[0]:.2f} to {interval[1]:.2%}"


def _win_rates(results: list[AgentResult]) -> Table:
    seats = seat_headings(results[0].by_seat)
    return table(
        ["agent", "win rate", "95% interval", *seats],
        (
            [
                _label(result),
                f"{result.win_rate:.2%}",
                _span(result.ci95),
                *(f"{rate:.1%}" for rate in result.by_seat[: len(seats)]),
            ]
            for result in results
        ),
    )


def _regrets(results: list[AgentResult], reference: Reference) -> Table:
    best = recall_label("perfect play", reference.perfect_recall)
    if reference.kind == "upper_bound":
        headings = [f"{best}: at most {rounded_up(reference.value)}", "regret at most"]
    else:
        headings = [f"{best}: {'' if reference.exact else 'about '}{reference.value:.2%}", "regret"]
    headings += ["95% interval"]
    if any(result.adjusted for result in results):
        headings += ["win rate less luck"]
    rows = []
    for result in results:
        rows.append([_label(result)])
        if result.regret is not None and result.regret_ci95 is not None:
            low, high = (f"{100 * end:z.2f}" for end in result.regret_ci95)
            rows[-1] += [f"{100 * result.regret:z.2f}", f"{low} to {high}"]
        if result.adjusted is not None:
            rows[-1].append(f"{result.adjusted.win_rate:.2%}")
    return table(headings, rows)


def _print_mistakes(result: AgentResult, console: Console) -> None:
    if result.costliest:
        basis = "exact" if result.costliest[0].exact else "estimated"
        console.print(f"\nThe costliest decisions of {printable(result.agent)} ({basis})")
    for number, mistake in enumerate(result.costliest, start=1):
        console.print(
            f"\n{number}. Game {mistake.game}: lost {100 * mistake.loss:.2f} points with "
            f"'{mistake.chosen}'; '{mistake.best}' wins {mistake.best_win_chance:.2%}"
        )
        console.print(textwrap.indent(mistake.position, "   "))


def _endings(results: list[AgentResult]) -> Table:
    losses = [
        ending
        for ending in results[0].outcomes
        if ending != "win" and any(result.outcomes[ending] for result in results)
    ]
    return table(
        ["games not won", *(ending.replace("_", " ") for ending in losses)],
        ([each.agent, *(f"{each.outcomes[ending]:.2%}" for ending in losses)] for each in results),
    )


def _differences(evaluation: Evaluation) -> Table:
    return table(
        ["on the same games", "versus", "points", "95% interval"],
        (
            [
                each.agent,
                each.versus,
                f"{100 * each.difference:+.2f}",
                f"{100 * each.ci95[0]:+.2f} to {100 * each.ci95[1]:+.2f}",
            ]
            for each in evaluation.differences
        ),
        names=2,
    )

"""An evaluation as tables for a terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fox_agents.terminal import printable
from fox_train.evaluation.results import AgentResult, Evaluation


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> Table:
    """The first `names` columns are text, and the rest are figures."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, heading in enumerate(headings):
        made.add_column(heading, justify="left" if number < names else "right", overflow="fold")
    for row in rows:
        made.add_row(*(Text(printable(cell)) for cell in row))
    return made


def print_evaluation(evaluation: Evaluation, console: Console) -> None:
    rules, results = evaluation.rules, evaluation.results
    against = f" against {printable(evaluation.opponent)}" if evaluation.opponent else ""
    console.print(
        f"{rules.game}, {rules.players} players (rules {rules.hash}): "
        f"{results[0].games:,} games each{against}, seed {evaluation.seed}"
    )
    tables = [_win_rates(results), _endings(results)]
    if evaluation.differences:
        tables.append(_differences(evaluation))
    for each in tables:
        console.print()
        console.print(each)


def _label(result: AgentResult) -> str:
    return f"{result.agent} (perfect recall)" if result.perfect_recall else result.agent


def _win_rates(results: list[AgentResult]) -> Table:
    seats = range(len(results[0].by_seat)) if len(results[0].by_seat) > 1 else range(0)
    return table(
        ["agent", "win rate", "95% interval", *(f"seat {seat}" for seat in seats)],
        (
            [
                _label(result),
                f"{result.win_rate:.2%}",
                f"{100 * result.ci95[0]:.2f} to {result.ci95[1]:.2%}",
                *(f"{result.by_seat[seat]:.1%}" for seat in seats),
            ]
            for result in results
        ),
    )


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

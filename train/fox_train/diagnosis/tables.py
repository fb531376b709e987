"""A diagnosis for a terminal, and its decisions as CSV."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console

from fox_train.diagnosis.critic import CriticReport
from fox_train.evaluation.columns import Columns
from fox_train.evaluation.explanation import in_points, largest_first, parts_table, print_mistake
from fox_train.evaluation.game_log import Row, as_cell, write_csv
from fox_train.evaluation.results import Breakdown
from fox_train.evaluation.summary import Evaluation, print_evaluation
from fox_train.evaluation.tables import print_paragraph, table

# A new column leaves it as it is.
CSV_VERSION = 1
#: All but those of the position.
COLUMNS = (
    *("rule_set", "game", "step", "turn", "seat", "kind", "legal_moves", "action", "best_action"),
    *("win_chance", "best_win_chance", "loss", "outcome"),
    *("critic", "critic_action", "critic_highest", "true_value"),
)
_ROWS_AT_ONCE = 10_000
_MOST_RETURN = 1.5


def print_diagnosis(
    evaluation: Evaluation, whole: Breakdown, critic: CriticReport | None, console: Console
) -> None:
    print_evaluation(evaluation, console)
    if whole.lost:
        for first, parts in ("stage", whole.by_stage), ("loss in points", whole.by_size):
            console.print()
            console.print(parts_table(first, parts, whole))
        for part in largest_first(whole.by_kind):
            if part.typical is not None and part.typical.reply is not None:
                print_mistake(
                    f"Typical of '{part.name}'.", part.typical, evaluation.results[0], console
                )
    else:
        print_paragraph(["No mistakes were found."], console)
    if critic is not None:
        console.print()
        console.print(table([critics_name(critic), "points", "95% interval"], critic_rows(critic)))
        print_paragraph(about_critic(critic), console)


def critics_name(critic: CriticReport) -> str:
    return "its Q-values" if critic.has_q_values else "its critic"


def critic_rows(critic: CriticReport) -> Iterator[list[str]]:
    for name, figure, interval, sign in (
        ("bias", critic.bias, critic.bias_ci95, "+"),
        ("root mean square error", critic.rmse, critic.rmse_ci95, ""),
        ("overestimate of the highest", critic.overestimate, critic.overestimate_ci95, "+"),
    ):
        if figure is not None and interval is not None:
            yield [name, *in_points(figure, interval, sign)]


def about_critic(critic: CriticReport) -> Iterator[str]:
    discounted = (
        f"discounted by {critic.discount:g} a decision" if critic.discount < 1 else "undiscounted"
    )
    yield f"Returns are {discounted}. A point is 0.02 of return, on the scale of the regret."
    if max(abs(2 * group.predicted - 1) for group in critic.calibration) > _MOST_RETURN:
        yield "Its values go far beyond -1 to +1, the only returns there are; check their scale."
    yield f"The truth is what this agent goes on to get, as it plays here: {critic.basis}."
    if critic.rmse is None:
        yield (
            "There is no root mean square error, because no game with a memory, a pool or a "
            "forfeit can be played on from the middle."
        )


def write_decisions(path: Path, agents: Sequence[tuple[str, Columns]]) -> None:
    """A cell is empty where an agent lacks a column that another has."""
    names = dict.fromkeys(itertools.chain(*(columns for _, columns in agents)))
    headings = sorted(names, key=lambda name: name.startswith("state_"))

    def rows() -> Iterator[Row]:
        for agent, columns in agents:
            about = itertools.repeat(CSV_VERSION), itertools.repeat(as_cell(agent))
            for first in range(0, len(columns["game"]), _ROWS_AT_ONCE):
                cells = [
                    columns[name][first : first + _ROWS_AT_ONCE].tolist()
                    if name in columns
                    else itertools.repeat(None)
                    for name in headings
                ]
                yield from zip(*about, *cells, strict=False)

    write_csv(path, ("version", "agent", *headings), rows())

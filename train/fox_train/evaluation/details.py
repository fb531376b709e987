"""The tables of an evaluation that `--details` adds."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from rich.table import Table

from fox_train.evaluation.answer import label
from fox_train.evaluation.results import AgentResult, Difference, Replies
from fox_train.evaluation.tables import seat_headings, span, table


def detail_tables(
    results: Sequence[AgentResult],
    differences: Sequence[Difference],
    replies: Sequence[tuple[str, Replies | None]],
) -> Iterator[Table]:
    if seats := seat_headings(results[0].by_seat):
        rates = ([label(each), *(f"{rate:.1%}" for rate in each.by_seat)] for each in results)
        yield table(["win rate from", *seats], rates)
    if any(result.adjusted for result in results):
        yield _less_luck(results)
    yield _endings(results)
    if differences:
        yield _differences(differences)
    if any(counts for _, counts in replies):
        yield _replies(replies)


def _less_luck(results: Sequence[AgentResult]) -> Table:
    return table(
        ["agent", "games judged", "win rate less luck", "95% interval"],
        (
            [label(each), f"{found.games:,}", f"{found.win_rate:.2%}", span(found.ci95)]
            for each in results
            if (found := each.adjusted) is not None
        ),
    )


def _endings(results: Sequence[AgentResult]) -> Table:
    losses = [
        ending
        for ending in results[0].outcomes
        if ending != "win" and any(result.outcomes[ending] for result in results)
    ]
    return table(
        ["games not won", *(ending.replace("_", " ") for ending in losses)],
        ([each.agent, *(f"{each.outcomes[ending]:.2%}" for ending in losses)] for each in results),
    )


def _replies(counted: Iterable[tuple[str, Replies | None]]) -> Table:
    return table(
        ["in words", "replies", "unreadable", "of those, empty", "cut off", "tokens in", "out"],
        (
            [name, *(f"{count:,}" for count in dataclasses.astuple(replies))]
            for name, replies in counted
            if replies is not None
        ),
    )


def _differences(differences: Sequence[Difference]) -> Table:
    return table(
        ["on the same games", "versus", "points", "95% interval"],
        (
            [
                each.agent,
                each.versus,
                f"{100 * each.difference:+.2f}",
                f"{100 * each.ci95[0]:+.2f} to {100 * each.ci95[1]:+.2f}",
            ]
            for each in differences
        ),
        names=2,
    )

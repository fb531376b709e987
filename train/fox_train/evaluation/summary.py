"""A whole evaluation, as JSON and as tables for a terminal."""

import dataclasses
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from rich.console import Console
from rich.table import Table

from fox_agents.system.terminal import printable
from fox_envs.rule_sets import AnyRules
from fox_train.evaluation.intervals import Interval
from fox_train.evaluation.results import AgentResult, Difference, Failure, Reference, Replies
from fox_train.evaluation.tables import (
    as_text,
    recall_label,
    rounded_up,
    seat_headings,
    table,
    title,
)
from fox_train.versions import versions

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Evaluation:
    rules: AnyRules
    opponent: str | None
    seed: int
    results: list[AgentResult]
    differences: list[Difference]
    reference: Reference | None = None
    #: What the costliest decisions rest on, if they are estimates.
    basis: str = ""
    #: The agents that have no result. Only the evaluation that comes with an error has any.
    failures: list[Failure] = field(default_factory=list)
    partner: str | None = None

    @property
    def others(self) -> str | None:
        return self.opponent or self.partner

    def to_dict(self) -> dict[str, Any]:
        """What `fox eval --json` prints."""
        return {
            "version": FORMAT_VERSION,
            "game": self.rules.game,
            "rules_hash": self.rules.hash,
            "opponent": self.opponent,
            "partner": self.partner,
            "seed": self.seed,
            "reference": None if self.reference is None else dataclasses.asdict(self.reference),
            "results": [dataclasses.asdict(result) for result in self.results],
            "differences": [dataclasses.asdict(difference) for difference in self.differences],
            "failures": [dataclasses.asdict(failure) for failure in self.failures],
            "versions": versions(),
        }

    def __str__(self) -> str:
        return as_text(lambda console: print_evaluation(self, console))


def print_evaluation(evaluation: Evaluation, console: Console) -> None:
    results = evaluation.results
    if not results:
        console.print(f"{title(evaluation.rules)}: no agent finished its games")
        return
    against = f" against {printable(evaluation.opponent)}" if evaluation.opponent else ""
    against += f" beside {printable(evaluation.partner)}" if evaluation.partner else ""
    console.print(
        f"{title(evaluation.rules)}: "
        f"{results[0].games:,} games each{against}, seed {evaluation.seed}"
    )
    tables = [_win_rates(results)]
    if evaluation.reference is not None:
        tables.append(_regrets(results, evaluation.reference))
    tables.append(_endings(results))
    if any(result.replies or result.others_replies for result in results):
        tables.append(_replies(evaluation))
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
    headings += ["95% interval" + " over rule sets" * (len(results[0].by_rule_set) > 1)]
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
            f"\n{number}. Game {mistake.game}{_under(result, mistake.game)}: "
            f"lost {100 * mistake.loss:.2f} points with "
            f"'{mistake.chosen}'; '{mistake.best}' wins {mistake.best_win_chance:.2%}"
        )
        console.print(textwrap.indent(mistake.position, "   "))


def _under(result: AgentResult, game: int) -> str:
    count = len(result.by_rule_set)
    return f", under rule set {game * count // result.games}" if count else ""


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


def _replies(evaluation: Evaluation) -> Table:
    beside = "against" if evaluation.opponent else "beside"
    counted = [(each.agent, each.replies) for each in evaluation.results] + [
        (f"{evaluation.others}, {beside} {each.agent}", each.others_replies)
        for each in evaluation.results
    ]
    return replies_table(counted)


def replies_table(counted: Iterable[tuple[str, Replies | None]]) -> Table:
    return table(
        ["in words", "replies", "unreadable", "of those, empty"],
        (
            [name, *(f"{count:,}" for count in dataclasses.astuple(replies))]
            for name, replies in counted
            if replies is not None
        ),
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

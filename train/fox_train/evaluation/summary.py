"""A whole evaluation, as JSON and as tables for a terminal."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console

from fox_agents.registry import script_names
from fox_agents.system.terminal import printable
from fox_envs import Rules
from fox_envs.rule_sets import RuleList, RuleSets
from fox_train.evaluation import answer
from fox_train.evaluation.details import detail_tables
from fox_train.evaluation.explanation import print_breakdown, print_mistake
from fox_train.evaluation.folder import RESULT_FILE
from fox_train.evaluation.results import AgentResult, Difference, Failure, Reference, Replies
from fox_train.evaluation.tables import as_text, print_paragraph, title
from fox_train.json_files import write_json
from fox_train.versions import versions

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found. It prints as a table, and its parts are named as in its JSON."""

    rule_sets: RuleSets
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
    #: Whether it closes a run that its callback ended.
    stopped_early: bool = False
    #: Why an agent has no regret, and which command gives it.
    no_regret: str = ""
    #: Whether a pool holds some of the other seats.
    has_pool: bool = False
    #: Where it is kept, if anywhere.
    folder: Path | None = field(default=None, compare=False)

    @property
    def rules(self) -> Rules | RuleList:
        return self.rule_sets.for_users()

    @property
    def others(self) -> str | None:
        return self.opponent or self.partner

    def to_dict(self) -> dict[str, Any]:
        """What `fox eval --json` prints."""
        return {
            "version": FORMAT_VERSION,
            "game": self.rule_sets.first.game,
            "rules_hash": self.rule_sets.hash,
            "opponent": self.opponent,
            "partner": self.partner,
            "seed": self.seed,
            "reference": None if self.reference is None else dataclasses.asdict(self.reference),
            "no_regret": self.no_regret,
            "basis": self.basis,
            "results": [dataclasses.asdict(result) for result in self.results],
            "differences": [dataclasses.asdict(difference) for difference in self.differences],
            "failures": [dataclasses.asdict(failure) for failure in self.failures],
            "versions": versions(),
        }

    def write_result(self) -> None:
        """In its folder, if it has one. That marks it as finished."""
        if self.folder is not None and not self.failures:
            write_json(self.folder / RESULT_FILE, self.to_dict(), FORMAT_VERSION)

    def details(self) -> str:
        """What `fox eval --details` prints."""
        return as_text(lambda console: print_evaluation(self, console, details=True))

    def __repr__(self) -> str:
        return as_text(lambda console: print_evaluation(self, console))


def heading_of(evaluation: Evaluation) -> str:
    against = f" against {printable(evaluation.opponent)}" if evaluation.opponent else ""
    beside = f" beside {printable(evaluation.partner)}" if evaluation.partner else ""
    return title(evaluation.rule_sets) + against + beside


def print_evaluation(evaluation: Evaluation, console: Console, details: bool = False) -> None:
    """The answer and all that bears on it. `details` adds the other tables below."""
    rules, results, heading = evaluation.rule_sets, evaluation.results, heading_of(evaluation)
    if not results:
        console.print(f"{heading}: no agent finished its games")
        return
    console.print(f"{heading}: {results[0].games:,} games" + " each" * (len(results) > 1) + "\n")
    scripts = script_names(rules)
    agents = [each for each in results if each.agent not in scripts]
    ranked = sorted(results, key=answer.best_estimate, reverse=True)
    rows = map(answer.row_of, agents + [each for each in ranked if each.agent in scripts])
    console.print(answer.answer_table("agent", rows, evaluation.reference))
    compared = answer.comparisons(results, evaluation.differences, scripts)
    print_paragraph([*compared, *caveats_of(evaluation)], console)
    if details:
        for each in detail_tables(results, evaluation.differences, _replies(evaluation)):
            console.print()
            console.print(each)
        about = f"{rules.first.game}, {rules.first.players} players, rules {rules.hash}"
        print_paragraph([f"{about}, seed {evaluation.seed}"], console)
    for result in results:
        if result.breakdown is not None:
            print_breakdown(result, result.breakdown, console)
        _print_mistakes(result, console)
    print_paragraph([evaluation.basis] * bool(evaluation.basis), console)


def caveats_of(evaluation: Evaluation) -> Iterator[str]:
    """What changes the meaning of a figure."""
    if (best := evaluation.reference) is not None:
        yield from answer.about_regret(
            best, evaluation.results, bool(evaluation.partner), evaluation.has_pool
        )
    yield from answer.about_endings(evaluation.results)
    if evaluation.no_regret:
        yield evaluation.no_regret
    yield from answer.about_replies(_replies(evaluation))
    for failure in evaluation.failures:
        yield f"Left out: {failure.headline(evaluation.others)}."
    if evaluation.stopped_early:
        yield "Training was stopped early."


def _replies(evaluation: Evaluation) -> list[tuple[str, Replies | None]]:
    beside = "against" if evaluation.opponent else "beside"
    return [(each.agent, each.replies) for each in evaluation.results] + [
        (f"{evaluation.others}, {beside} {each.agent}", each.others_replies)
        for each in evaluation.results
    ]


def _print_mistakes(result: AgentResult, console: Console) -> None:
    if result.costliest:
        basis = "exact" if result.costliest[0].exact else "estimated"
        console.print(f"\nThe costliest decisions of {printable(result.agent)} ({basis})")
    for number, mistake in enumerate(result.costliest, start=1):
        print_mistake(f"{number}.", mistake, result, console)

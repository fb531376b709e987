"""From agents and a task to their games' terms, and from those games to an evaluation."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from fox_agents.pool import has_pool
from fox_agents.system.terminal import reporting
from fox_envs import Policy
from fox_envs.task import Task
from fox_train.evaluation import entrants
from fox_train.evaluation.contest import Entry, Terms
from fox_train.evaluation.entrants import Listed
from fox_train.evaluation.failures import failures_of
from fox_train.evaluation.judge import with_regret
from fox_train.evaluation.no_regret import why_no_regret
from fox_train.evaluation.references import References, Solving
from fox_train.evaluation.results import Reference
from fox_train.evaluation.summary import Evaluation
from fox_train.evaluation.tally import Tally


def solving_for(task: Task[Any], agents: Listed, solve: bool) -> Solving:
    if any(entrants.built_in_name(agent, task.rule_sets) == "optimal" for _, agent in agents):
        return "optimum"
    return "best_known" if solve else "unasked"


class Trial:
    """Trials of one task may share their `references`, so that its table is loaded once."""

    def __init__(
        self, references: References, agents: Listed, progress: bool, **terms: Any
    ) -> None:
        """The `terms` are `seed`, `games` and any others of `Terms`."""
        self.references, task = references, references.task

        def optimal() -> Policy:
            with reporting(progress) as references.report:
                return references.optimal()

        self.names, self.policies = entrants.names_and_policies(
            agents, task.rule_sets, optimal, progress
        )
        terms["games"] += -terms["games"] % (len(task.rule_sets) * task.seats)
        self.terms = Terms(task, references=references, lets_forfeit=True, **terms)
        self.tally = Tally(self.terms, len(agents), any(map(self.terms.forfeits, self.policies)))

    def finished(self, entries: Sequence[Entry]) -> dict[int, str]:
        return {at: name for at, name in enumerate(self.names) if entries[at].fault is None}

    def evaluation(self, entries: Sequence[Entry]) -> Evaluation:
        """Of entries that have played, and that the `tally` has counted."""
        task, references, finished = self.terms.task, self.references, self.finished(entries)
        findings = references.findings() if finished else []
        solved = references.mean() if finished or len(task.rule_sets) == 1 else None
        best = None if solved is None else Reference.of(solved)
        basis = next((found.basis for found in findings if found.basis), "")
        results = []
        for at, name in finished.items():
            result = self.tally.result(at, name, entries[at])
            result = dataclasses.replace(result, breakdown=entries[at].breakdown(exact=not basis))
            results.append(
                with_regret(result, best, findings, entries[at].lost) if best else result
            )
        return Evaluation(
            task.rule_sets,
            None if task.has_partners else task.others.name,
            self.terms.seed,
            results,
            self.tally.differences(finished),
            best,
            basis,
            failures_of(self.names, entries),
            task.others.name if task.has_partners else None,
            has_pool=has_pool(task),
            no_regret=why_no_regret(task, best, results) if references.regret and results else "",
        )

"""From agents and a task to their games' terms, and from those games to an evaluation."""

import dataclasses
import functools
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from fox_agents.pool import has_pool
from fox_agents.system.terminal import reporting
from fox_envs import Policy
from fox_envs.task import Task
from fox_train.evaluation import entrants
from fox_train.evaluation.contest import Counter, Entry, Terms, play
from fox_train.evaluation.entrants import Listed
from fox_train.evaluation.failures import failures_of, noting_failures
from fox_train.evaluation.folder import AgentFiles, Settings, keep_to_its_judge
from fox_train.evaluation.journal import Journal
from fox_train.evaluation.judge import with_regret
from fox_train.evaluation.keeping import Kept, Out, announce, kept
from fox_train.evaluation.no_regret import why_no_regret
from fox_train.evaluation.paid_play import FEW_GAMES, is_paid
from fox_train.evaluation.references import References, Solving
from fox_train.evaluation.results import Reference
from fox_train.evaluation.stored_agent import StoredAgent
from fox_train.evaluation.summary import Evaluation
from fox_train.evaluation.tally import Tally
from fox_train.evaluation.transcript import Transcript

DEFAULT_GAMES = 10_000


def solving_for(task: Task[Any], agents: Listed, solve: bool) -> Solving:
    if any(entrants.built_in_name(agent, task.rule_sets) == "optimal" for _, agent in agents):
        return "optimum"
    return "best_known" if solve else "unasked"


class Trial:
    """Trials of one task may share their `references`, so that its table is loaded once."""

    def __init__(
        self,
        references: References,
        agents: Listed,
        progress: bool,
        games: int | None,
        **terms: Any,
    ) -> None:
        """The `terms` are `seed` and any others of `Terms`."""
        self.references, self._progress, task = references, progress, references.task

        def optimal() -> Policy:
            with reporting(progress) as references.report:
                return references.optimal()

        self.names, self.policies = entrants.names_and_policies(
            agents, task.rule_sets, optimal, progress
        )
        games = games or (FEW_GAMES if is_paid(task, *self.policies) else DEFAULT_GAMES)
        games += -games % (len(task.rule_sets) * task.seats)
        self.terms = Terms(task, games=games, references=references, lets_forfeit=True, **terms)
        self.tally = Tally(self.terms, len(agents), any(map(self.terms.forfeits, self.policies)))

    def kept(
        self, out: Out, doubts: Sequence[Sequence[str]], unchanged: bool
    ) -> AbstractContextManager[Kept]:
        task = self.terms.task

        def settings() -> Settings:
            pairs = zip(self.policies, self.names, strict=True)
            with reporting(self._progress) as self.references.report:  # its judge may be solved
                return Settings.of(self.terms, [StoredAgent.of(*pair, task) for pair in pairs])

        label, in_words = task.rule_sets.folder_label, is_paid(task, *self.policies)
        on_going_on = functools.partial(keep_to_its_judge, self.terms)
        return kept(out, settings, label, doubts, unchanged, in_words, on_going_on)

    def entries(self, held: Kept | None = None) -> list[Entry]:
        if held is None:
            return [Entry(self.terms, policy) for policy in self.policies]
        entries = [*map(self._entry, self.policies, held.files)]
        if self._progress and any(entry.calls_a_game for entry in entries):
            games = self.terms.games
            calls = games * sum(entry.calls_a_game for entry in entries)
            stored = sum(len(entry.transcript or ()) for entry in entries)
            announce(f"{games:,} games", calls, stored, held.folder)
        return entries

    def _entry(self, policy: Policy, files: AgentFiles | None) -> Entry:
        if files is None:
            return Entry(self.terms, policy)
        transcript = Transcript(files.calls) if is_paid(self.terms.task, policy) else None
        return Entry(self.terms, policy, Journal(files.games), transcript)

    def play(
        self,
        entries: Sequence[Entry],
        threads: int,
        counters: Sequence[Counter] = (),
        advice: Sequence[str] = (),
        *,
        outlast_faults: bool,
        activity: str = "Playing",
    ) -> Evaluation:
        """Whatever stops it early gets the `advice`."""
        others, counting = self.terms.task.others.name, [self.tally, *counters]
        outlasted = (self.names, entries) if outlast_faults else ([], [])
        with reporting(self._progress) as report, noting_failures(*outlasted, others, advice):
            self.references.report = report
            play(
                self.terms,
                entries,
                threads,
                counting,
                report,
                activity,
                outlast_faults=outlast_faults,
            )
            return self._evaluation(entries)

    def finished(self, entries: Sequence[Entry]) -> dict[int, str]:
        return {at: name for at, name in enumerate(self.names) if entries[at].fault is None}

    def _evaluation(self, entries: Sequence[Entry]) -> Evaluation:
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

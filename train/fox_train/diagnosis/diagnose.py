"""Judging every decision of an agent."""

import dataclasses
import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np
from rich.console import Console

from fox_agents.system.terminal import reporting
from fox_envs import FoxError, Policy, Rules, State
from fox_envs.rule_sets import RuleList
from fox_envs.settings.validation import checked_flag, checked_number, checked_path
from fox_envs.task import Task, TaskLike
from fox_envs.threads import checked_threads
from fox_train.diagnosis.checkpoints import Checkpoint, judge_checkpoints
from fox_train.diagnosis.critic import CriticReport, judge_critic
from fox_train.diagnosis.folder import PAGE_FILE, claimed, write_files
from fox_train.diagnosis.side_by_side import SideBySide
from fox_train.diagnosis.tables import print_diagnosis, write_decisions
from fox_train.evaluation import entrants
from fox_train.evaluation.breakdown import kinds_of
from fox_train.evaluation.columns import Columns, joined, row_of
from fox_train.evaluation.contest import Entry, Illegal, Terms, play
from fox_train.evaluation.entrants import Entrant, Listed
from fox_train.evaluation.evaluate import MAX_GAMES, checked_rules
from fox_train.evaluation.failures import carrying
from fox_train.evaluation.intervals import Interval
from fox_train.evaluation.references import References
from fox_train.evaluation.results import AgentResult, Breakdown, Mistake
from fox_train.evaluation.summary import Evaluation
from fox_train.evaluation.tables import as_text
from fox_train.evaluation.trial import Trial, solving_for
from fox_train.evaluation.verdict import with_positions
from fox_train.runs.stored_critics import as_its_run_knows_it

DEFAULT_GAMES = 20_000


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """What `diagnose` found. It prints as tables. Regrets and losses are fractions."""

    #: Of the same games.
    evaluation: Evaluation
    #: An array for each column, with a row for each decision.
    decisions: Columns
    #: None if the agent offers no values.
    critic: CriticReport | None
    #: The `steps` and the `breakdown` of a run's earlier agents, if they were asked for.
    checkpoints: list[Checkpoint] = field(default_factory=list)

    @property
    def result(self) -> AgentResult:
        return self.evaluation.results[0]

    @property
    def rules(self) -> Rules | RuleList:
        return self.evaluation.rules

    @property
    def regret(self) -> float | None:
        return self.result.regret

    @property
    def regret_ci95(self) -> Interval | None:
        return self.result.regret_ci95

    @property
    def breakdown(self) -> Breakdown:
        """The parts by kind, stage and size, with their intervals and typical mistakes."""
        assert self.result.breakdown is not None
        return self.result.breakdown

    @functools.cached_property
    def by_kind(self) -> dict[str, float]:
        return {part.name: part.regret for part in self.breakdown.by_kind}

    def row_of(self, mistake: Mistake) -> int:
        """Its row in the `decisions`."""
        return int(np.searchsorted(self.decisions["game"], mistake.game)) + (mistake.step or 0)

    def state(self, at: int | Mistake | Mapping[str, Any]) -> State:
        """The position of a mistake, or in a row of the `decisions`, itself or by its number."""
        games, rule_sets = self.decisions["game"], self.evaluation.rule_sets
        if isinstance(at, Mistake):
            at = self.row_of(at)
        elif hasattr(at, "keys") or isinstance(at, tuple):
            return State.of_row(rule_sets, cast(Mapping[str, Any], at))
        row = row_of(self.decisions, checked_number("row", at, -len(games), len(games) - 1))
        return State.of_row(rule_sets, row)

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the `decisions`."""
        write_decisions(checked_path("path", path), [(self.result.agent, self.decisions)])

    def save(
        self, folder: str | os.PathLike[str], beside: "Diagnosis | Sequence[Diagnosis]" = ()
    ) -> Path:
        """Write the files that `fox diagnose` writes, and return the page's path.

        Diagnoses of the same games may go `beside` it. Only a diagnosis's files are replaced.
        """
        others = entrants.as_list(beside)
        if not all(isinstance(each, Diagnosis) for each in others):
            raise FoxError("beside takes what diagnose returns")
        compared = SideBySide([self, *others])
        with claimed(checked_path("folder", folder), self.evaluation.rule_sets) as held:
            if unwritten := write_files(held, compared):
                raise carrying(unwritten[0], [*map(str, unwritten[1:])])
        return held / PAGE_FILE

    def to_dict(self) -> dict[str, Any]:
        """As JSON values: those of its evaluation, with the critic's figures in its result."""
        values = self.evaluation.to_dict()
        values["results"][0]["critic"] = self.critic and dataclasses.asdict(self.critic)
        values["results"][0]["checkpoints"] = [*map(dataclasses.asdict, self.checkpoints)]
        return values

    def print(self, console: Console) -> None:
        print_diagnosis(self.evaluation, self.breakdown, self.critic, console)

    def __repr__(self) -> str:
        return as_text(self.print)


def diagnose(
    rules: TaskLike,
    agent: Entrant,
    *,
    opponent: Entrant | None = None,
    partner: Entrant | Sequence[Entrant] | None = None,
    observe_rules: bool = False,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    critic: bool = True,
    checkpoints: bool = False,
    solve: bool = False,
    illegal: Illegal = "raise",
    threads: int | None = None,
    progress: bool = False,
) -> Diagnosis:
    """Play the games that `evaluate` plays, and say where the agent's regret went.

    The arguments are `evaluate`'s. Without an exact table, the game's estimator judges. If the
    agent has `expected_returns`, they are held against its true values, unless `critic` is false.
    With `checkpoints`, a run folder's earlier agents share as many games again.
    """
    rules, listed = checked_rules(rules, observe_rules, illegal), entrants.listed(agent)
    if len(listed) > 1:
        raise FoxError("diagnose takes one agent; call it for each, with the same seed")
    task = entrants.task_of(rules, opponent, partner, checked_flag("progress", progress))
    examiner = Examiner(task, listed, games, seed, solve, illegal, threads, progress)
    checkpoints = checked_flag("checkpoints", checkpoints)
    found = examiner.diagnose(*listed[0], checked_flag("critic", critic))
    return examiner.with_checkpoints(found, listed[0][1]) if checkpoints else found


class Examiner:
    """Diagnoses agents on the same games, with one judge for them all."""

    def __init__(
        self,
        task: Task[Any],
        agents: Listed,
        games: int,
        seed: int,
        solve: bool = False,
        illegal: Illegal = "raise",
        threads: int | None = None,
        progress: bool = False,
    ) -> None:
        """The `agents` decide only whether the rules must be solved."""
        self._terms: dict[str, Any] = {
            "games": checked_number("games", games, 1, MAX_GAMES),
            "seed": checked_number("seed", seed, lowest=0),
            "illegal": illegal,
            "keeps_decisions": True,
        }
        self._threads, self._progress = checked_threads(threads), progress
        solving = solving_for(task, agents, checked_flag("solve", solve))
        self._references = References(task, solving, explain=1)

    def diagnose(self, name: str | None, agent: Entrant, critic: bool = True) -> Diagnosis:
        references, terms = self._references, self._terms
        trial = Trial(references, [(name, agent)], self._progress, asks_critics=critic, **terms)
        entry = Entry(trial.terms, as_its_run_knows_it(trial.policies[0]))
        with reporting(self._progress) as references.report:
            counters, report = [trial.tally], references.report
            play(trial.terms, [entry], self._threads, counters, report, outlast_faults=False)
            evaluation = trial.evaluation([entry])
            decisions = joined([batch for _, batch in sorted(entry.decisions.items())])
            decisions = with_positions(decisions, trial.terms.task.game)
            entry.decisions.clear()
            found = self._critic(trial, entry.agent, decisions, not evaluation.basis)
        return Diagnosis(evaluation, _for_users(trial, decisions), found)

    def with_checkpoints(self, found: Diagnosis, agent: Entrant) -> Diagnosis:
        """There are none unless the `agent` that was diagnosed is a run folder."""
        terms = Terms(self._references.task, references=self._references, **self._terms)
        judged = judge_checkpoints(agent, terms, self._threads, self._progress)
        return dataclasses.replace(found, checkpoints=judged)

    def _critic(
        self, trial: Trial, agent: Policy, decisions: Columns, has_table: bool
    ) -> CriticReport | None:
        if "critic" not in decisions:
            return None
        found, truth = judge_critic(
            trial.terms, agent, decisions, has_table, self._references.report
        )
        decisions["true_value"] = truth
        return found


def _for_users(trial: Trial, decisions: Columns) -> Columns:
    """With names in place of codes, and the position's columns last."""
    terms = trial.terms
    kinds = np.array([*kinds_of(terms.task.rules), ""], object)
    named = {
        **({"rule_set": decisions["game"] // terms.share} if terms.task.rule_sets.is_list else {}),
        **decisions,
        "kind": kinds[decisions["kind"]],
        "outcome": np.array(terms.ending_names, object)[decisions["outcome"]],
    }
    return dict(sorted(named.items(), key=lambda column: column[0].startswith("state_")))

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

from fox_envs import FoxError, Rules, State
from fox_envs.rule_sets import RuleList
from fox_envs.settings.validation import checked_flag, checked_number, checked_path
from fox_envs.task import TaskLike
from fox_train.diagnosis.checkpoints import Checkpoint
from fox_train.diagnosis.critic import CriticReport
from fox_train.diagnosis.examiner import Examiner
from fox_train.diagnosis.folder import PAGE_FILE, claimed, write_files
from fox_train.diagnosis.side_by_side import SideBySide
from fox_train.diagnosis.tables import print_diagnosis, write_decisions
from fox_train.evaluation import entrants
from fox_train.evaluation.columns import Columns, row_of
from fox_train.evaluation.contest import Illegal
from fox_train.evaluation.entrants import Entrant
from fox_train.evaluation.failures import carrying
from fox_train.evaluation.intervals import Interval
from fox_train.evaluation.results import AgentResult, Breakdown, Mistake
from fox_train.evaluation.summary import Evaluation
from fox_train.evaluation.tables import as_text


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
    agent: Entrant | None = None,
    *,
    opponent: Entrant | None = None,
    partner: Entrant | Sequence[Entrant] | None = None,
    observe_rules: bool = False,
    games: int | None = None,
    seed: int | None = None,
    critic: bool = True,
    checkpoints: bool = False,
    solve: bool = False,
    illegal: Illegal = "raise",
    threads: int | None = None,
    progress: bool = False,
) -> Diagnosis:
    """Play the games that `evaluate` plays, and say where the agent's regret went.

    The arguments are `evaluate`'s, but the default is 20,000 `games`. Without an exact table, the
    game's estimator judges. If the agent has `expected_returns`, they are held against its true
    values, unless `critic` is false. With `checkpoints`, a run folder's earlier agents share as
    many games again.

    In place of the rules, an evaluation's folder gives its games, with no new call to a model.
    Its `agent` is then a name in it, or is left out.
    """
    critic, checkpoints = checked_flag("critic", critic), checked_flag("checkpoints", checkpoints)
    examiner = Examiner(
        rules,
        [] if agent is None else agent,
        opponent=opponent,
        partner=partner,
        observe_rules=observe_rules,
        games=games,
        seed=seed,
        solve=solve,
        illegal=illegal,
        threads=threads,
        progress=progress,
    )
    if len(examiner.agents) > 1:
        raise FoxError("diagnose takes one agent; call it for each, with the same seed")
    found = Diagnosis(*examiner.diagnose(0, critic))
    return dataclasses.replace(found, checkpoints=examiner.checkpoints(0)) if checkpoints else found

"""Playing agents through the same games, with one judge for them all."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fox_agents.game_agents import game_agents
from fox_agents.system.terminal import reporting
from fox_envs import FoxError, Policy
from fox_envs.settings.validation import checked_flag, checked_number
from fox_envs.task import TaskLike
from fox_envs.threads import checked_threads
from fox_train.diagnosis.checkpoints import Checkpoint, judge_checkpoints
from fox_train.diagnosis.critic import CriticReport, judge_critic
from fox_train.evaluation import entrants
from fox_train.evaluation.breakdown import kinds_of
from fox_train.evaluation.columns import Columns, joined
from fox_train.evaluation.contest import Entry, Illegal, Terms
from fox_train.evaluation.entrants import Entrant, Entrants
from fox_train.evaluation.evaluate import MAX_GAMES, checked_rules, doubts_about
from fox_train.evaluation.keeping import InNewFolder
from fox_train.evaluation.paid_play import FEW_GAMES, is_paid
from fox_train.evaluation.references import References
from fox_train.evaluation.stored_evaluation import StoredEvaluation, is_evaluation
from fox_train.evaluation.summary import Evaluation
from fox_train.evaluation.transcript import Transcript
from fox_train.evaluation.trial import Trial, solving_for
from fox_train.evaluation.verdict import with_positions
from fox_train.runs.stored_critics import as_its_run_knows_it

DEFAULT_GAMES = 20_000


class Findings(NamedTuple):
    evaluation: Evaluation
    decisions: Columns
    critic: CriticReport | None


class Examiner:
    def __init__(
        self,
        rules: TaskLike,
        agents: Entrants,
        *,
        opponent: Entrant | None,
        partner: Entrant | Sequence[Entrant] | None,
        observe_rules: bool = False,
        games: int | None,
        seed: int | None,
        solve: bool,
        illegal: Illegal,
        threads: int | None,
        progress: bool,
    ) -> None:
        """The arguments are those of `diagnose`."""
        self._threads, self._progress = checked_threads(threads), checked_flag("progress", progress)
        self._others = partner or opponent
        self._transcripts: list[Transcript] = []
        if is_evaluation(rules):
            if games is not None or seed is not None or observe_rules:
                raise FoxError("an evaluation's folder has its own rules, games and seed")
            stored = StoredEvaluation.load(Path(str(rules)))
            names = stored.names(asked := entrants.as_list(agents))
            self.task = stored.task(opponent, partner, progress)
            self.agents = entrants.listed({name: stored.agent(name, bool(asked)) for name in names})
            self._transcripts = [*map(stored.transcript, names)]
            games, seed = stored.settings.games, stored.settings.seed
            illegal = "forfeit" if stored.settings.illegal == "forfeit" else illegal
        else:
            rules = checked_rules(rules, observe_rules, illegal)
            self.agents = entrants.listed(agents)
            self.task = entrants.task_of(rules, opponent, partner, progress)
        self._loaded = [self._load(agent) for _, agent in self.agents]
        if games is None:
            policies = (each for each in self._loaded if isinstance(each, Policy))
            games = FEW_GAMES if is_paid(self.task, *policies) else DEFAULT_GAMES
        self._terms: dict[str, Any] = {
            "games": checked_number("games", games, 1, MAX_GAMES),
            "seed": checked_number("seed", 0 if seed is None else seed, lowest=0),
            "illegal": illegal,
            "keeps_decisions": True,
        }
        solving = solving_for(self.task, self.agents, checked_flag("solve", solve))
        self._references = References(self.task, solving, explain=1)

    def _load(self, agent: Entrant) -> Entrant:
        """Now, so that a misspelt name is told before any game. One that has to solve can wait."""
        rule_sets = self.task.rule_sets
        if entrants.built_in_name(agent, rule_sets) in game_agents(rule_sets.first).solver.agents:
            return agent
        return entrants.loaded(agent, rule_sets, self._progress)

    def diagnose(
        self, at: int, critic: bool, out: InNewFolder | None = None, unchanged: bool = False
    ) -> Findings:
        """The agent in this place. Any calls that it makes are kept as an evaluation's are."""
        listed = [(self.agents[at][0], self._loaded[at])]
        trial = Trial(self._references, listed, self._progress, asks_critics=critic, **self._terms)
        (policy,) = trial.policies
        if not is_paid(self.task, policy):
            return self._examine(trial, None)
        if self._transcripts:
            return self._examine(trial, self._transcripts[at])
        doubts = doubts_about(self.task, [self.agents[at]], [policy], self._others)
        with trial.kept(out, doubts, unchanged) as held:
            found = self._examine(trial, trial.entries(held)[0].transcript, held.advice)
        return found._replace(evaluation=dataclasses.replace(found.evaluation, folder=held.folder))

    def checkpoints(self, at: int) -> list[Checkpoint]:
        """There are none unless that agent is a run folder."""
        terms = Terms(self.task, references=self._references, **self._terms)
        return judge_checkpoints(self.agents[at][1], terms, self._threads, self._progress)

    def _examine(
        self, trial: Trial, transcript: Transcript | None, advice: Sequence[str] = ()
    ) -> Findings:
        # A journal has no room for every decision, so stored games are played again from calls.
        entry = Entry(trial.terms, as_its_run_knows_it(trial.policies[0]), None, transcript)
        evaluation = trial.play([entry], self._threads, advice=advice, outlast_faults=False)
        decisions = joined([batch for _, batch in sorted(entry.decisions.items())])
        decisions, critic = with_positions(decisions, self.task.game), None
        entry.decisions.clear()
        if "critic" in decisions:
            with reporting(self._progress) as self._references.report:
                critic, decisions["true_value"] = judge_critic(
                    trial.terms,
                    entry.agent,
                    decisions,
                    not evaluation.basis,
                    self._references.report,
                )
        return Findings(evaluation, _for_users(trial, decisions), critic)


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

"""Playing agents on the same games, and counting what happened."""

import itertools
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from fox_agents.pool import has_pool
from fox_envs import FoxError, Policy
from fox_envs.rule_lists import rules_to_play
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.validation import checked_flag, checked_number
from fox_envs.task import Task, TaskLike
from fox_envs.threads import checked_threads
from fox_train.evaluation import entrants
from fox_train.evaluation.contest import Illegal
from fox_train.evaluation.entrants import Entrant, Entrants, Listed
from fox_train.evaluation.failures import carrying, with_results
from fox_train.evaluation.folder import stored_settings
from fox_train.evaluation.game_log import GameLog, write_csv
from fox_train.evaluation.keeping import InNewFolder, Kept, require_folder
from fox_train.evaluation.outputs import checked_outputs, write_each
from fox_train.evaluation.references import References
from fox_train.evaluation.stored_agent import is_recognisable, or_replaced
from fox_train.evaluation.summary import Evaluation
from fox_train.evaluation.trial import Trial, solving_for

MAX_GAMES = 10**12


def evaluate(
    rules: TaskLike,
    agents: Entrants,
    *,
    opponent: Entrant | None = None,
    partner: Entrant | Sequence[Entrant] | None = None,
    observe_rules: bool = False,
    games: int | None = None,
    seed: int = 0,
    regret: bool = True,
    solve: bool = False,
    explain: int = 0,
    csv: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | InNewFolder | None = None,
    unchanged: bool = False,
    illegal: Illegal = "raise",
    threads: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Play every agent on the same games, from every seat equally often.

    An agent is anything that `fox_agents.load_agent` takes, or a live MaskablePPO model; a mapping
    gives them names. `games` is 10,000, or 20 if someone is asked in words, and is rounded up to a
    multiple of the number of seats. `regret` compares them with perfect play, which is shipped for
    the presets, and is solved if that takes up to about half a minute, or however long with
    `solve`. `explain` sorts each agent's losses into kinds, and lists that many of its costliest
    decisions. `csv` gets a row for each game. The results do not depend on `threads`, by default
    one a core.

    In a co-operative game, `partner` holds all the other seats, or a list has one for each. A list
    of rules shares the games evenly, and `observe_rules` shows them to functions and policies.

    The folder `out` keeps the games as they end, and the same call goes on from there. Code that
    you have not named needs your word that it is `unchanged`. Without `out`, the calls of a player
    in words wait in a temporary folder, which an error names.

    With `illegal="forfeit"`, an agent's illegal move ends that game. If an agent raises, the others
    play to the end, and its exception is then raised with their results as its `evaluation`. So is
    the error of a file that fails.
    """
    rules, listed = checked_rules(rules, observe_rules, illegal), entrants.listed(agents)
    seed = checked_number("seed", seed, lowest=0)
    explain = checked_number("explain", explain, lowest=0)
    games = None if games is None else checked_number("games", games, 1, MAX_GAMES)
    threads = checked_threads(threads)
    regret, progress = checked_flag("regret", regret), checked_flag("progress", progress)
    if checked_flag("solve", solve) and not (regret or explain):
        raise FoxError("solve is for the regret or explain, and neither is asked for")
    if unchanged := checked_flag("unchanged", unchanged):
        require_folder(out)
    csv_file, folder = checked_outputs(csv, out)
    if isinstance(folder, Path) and (stored := stored_settings(folder)) is not None:
        listed = [(name, or_replaced(agent, stored.agents)) for name, agent in listed]
    task = entrants.task_of(rules, opponent, partner, progress)
    references = References(task, solving_for(task, listed, solve), regret=regret, explain=explain)
    trial = Trial(
        references, listed, progress, seed=seed, games=games, illegal=illegal, explain=explain
    )
    doubts = doubts_about(task, listed, trial.policies, partner or opponent)
    with trial.kept(folder, doubts, unchanged) as held:
        evaluation = _played(trial, held, csv_file, threads)
    warn_of_max_turns(evaluation)
    return evaluation


def _played(trial: Trial, held: Kept, csv_file: Path | None, threads: int) -> Evaluation:
    task, entries = trial.terms.task, trial.entries(held)
    log = GameLog(trial.terms, task.others.name or "", has_pool(task))
    counters = [] if csv_file is None else [log]
    evaluation = trial.play(entries, threads, counters, held.advice, outlast_faults=True)
    evaluation, finished = replace(evaluation, folder=held.folder), trial.finished(entries)
    writers: list[Callable[[], None]] = [evaluation.write_result]
    if csv_file is not None and finished:
        is_exact = all(found.has_exact_table for found in trial.references.findings())
        regrets = {at: entries[at].lost for at in finished if is_exact}
        writers.append(lambda: write_csv(csv_file, log.columns, log.rows(finished, regrets)))
    unwritten = write_each(writers)
    if fault := next((entry.fault for entry in entries if entry.fault), None):
        raise with_results(fault.error, evaluation, [*map(str, unwritten), *held.advice])
    if unwritten:
        played = "every game was played (in Python, see this error's `evaluation`)"
        notes = [*map(str, unwritten[1:]), played, *held.advice]
        raise carrying(unwritten[0], notes, evaluation=evaluation)
    return evaluation


def warn_of_max_turns(evaluation: Evaluation) -> None:
    for result in evaluation.results:
        if share := result.outcomes["truncation"]:
            warnings.warn(
                f"{result.agent}: {round(share * result.games):,} games reached max_turns "
                "and count as not won",
                stacklevel=3,
            )


def checked_rules(rules: TaskLike, observe_rules: bool, illegal: str) -> Task[Any] | RuleSets:
    if not isinstance(rules, Task):
        rules = rules_to_play(rules, observe_rules)
    elif observe_rules:
        raise FoxError("a Task has its rules already, so it takes no observe_rules")
    if illegal not in get_args(Illegal):
        raise FoxError(f"illegal should be 'raise' or 'forfeit', not {illegal!r}")
    return rules


def doubts_about(
    task: Task[Any],
    listed: Listed,
    policies: list[Policy],
    others: Entrant | Sequence[Entrant] | None,
) -> list[list[str]]:
    """For each agent, the players of its games that a folder could mistake for others."""
    rules = task.rules
    holders = zip(task.others, itertools.cycle(entrants.as_list(others or [""])), strict=False)
    rivals = [each.name for each, given in holders if not is_recognisable(each, given, rules)]
    return [
        [policy.name] * (name is None and not is_recognisable(policy, given, rules)) + rivals
        for (name, given), policy in zip(listed, policies, strict=True)
    ]

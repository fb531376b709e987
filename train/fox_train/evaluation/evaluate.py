"""Playing agents on the same games, and counting what happened."""

import contextlib
import itertools
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, get_args

from fox_agents.pool import has_pool
from fox_agents.system.terminal import reporting
from fox_envs import FoxError, Policy
from fox_envs.rule_lists import rules_to_play
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.validation import checked_flag, checked_number
from fox_envs.task import Task, TaskLike
from fox_envs.threads import checked_threads
from fox_train.evaluation import entrants
from fox_train.evaluation.contest import Counter, Entry, Illegal, play
from fox_train.evaluation.entrants import Entrant, Entrants, Listed
from fox_train.evaluation.failures import carrying, noting_failures, with_results
from fox_train.evaluation.folder import RESULT_FILE, SAY_UNCHANGED, journals, stored_agents
from fox_train.evaluation.game_log import GameLog, write_csv
from fox_train.evaluation.outputs import checked_outputs, write_each
from fox_train.evaluation.references import References
from fox_train.evaluation.stored_agent import StoredAgent, is_recognisable, or_replaced
from fox_train.evaluation.summary import FORMAT_VERSION, Evaluation
from fox_train.evaluation.trial import Trial, solving_for
from fox_train.json_files import write_json

DEFAULT_GAMES = 10_000
MAX_GAMES = 10**12


def evaluate(
    rules: TaskLike,
    agents: Entrants,
    *,
    opponent: Entrant | None = None,
    partner: Entrant | Sequence[Entrant] | None = None,
    observe_rules: bool = False,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    regret: bool = True,
    solve: bool = False,
    explain: int = 0,
    csv: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    unchanged: bool = False,
    illegal: Illegal = "raise",
    threads: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Play every agent on the same games, from every seat equally often.

    An agent is anything that `fox_agents.load_agent` takes, or a live MaskablePPO model; a mapping
    gives them names. `games` is rounded up to a multiple of the number of seats. `regret` compares
    them with perfect play, which is shipped for the presets, and is solved if that takes up to
    about half a minute, or however long with `solve`. `explain` sorts each agent's losses into
    kinds, and lists that many of its costliest decisions. `csv` gets a row for each game. The
    results do not depend on `threads`, by default one a core.

    In a co-operative game, `partner` holds all the other seats, or a list has one for each. A list
    of rules shares the games evenly, and `observe_rules` shows them to functions and policies.

    The folder `out` keeps the games as they end, and the same call goes on from there. Code that
    you have not named needs your word that it is `unchanged`. With `illegal="forfeit"`, an agent's
    illegal move ends that game. If an agent raises, the others play to the end, and its exception
    is then raised with their results as its `evaluation`. So is the error of a file that fails.
    """
    rules, listed = checked_rules(rules, observe_rules, illegal), entrants.listed(agents)
    seed = checked_number("seed", seed, lowest=0)
    explain = checked_number("explain", explain, lowest=0)
    games = checked_number("games", games, 1, MAX_GAMES)
    threads = checked_threads(threads)
    regret, progress = checked_flag("regret", regret), checked_flag("progress", progress)
    if checked_flag("solve", solve) and not (regret or explain):
        raise FoxError("solve is for the regret or explain, and neither is asked for")
    if checked_flag("unchanged", unchanged) and out is None:
        raise FoxError("unchanged is about the games in a folder, so it needs out")
    csv_file, folder = checked_outputs(csv, out)
    if folder is not None:
        stored = stored_agents(folder)
        listed = [(name, or_replaced(agent, stored)) for name, agent in listed]
    task = entrants.task_of(rules, opponent, partner, progress)
    references = References(task, solving_for(task, listed, solve), regret=regret, explain=explain)
    trial = Trial(
        references, listed, progress, seed=seed, games=games, illegal=illegal, explain=explain
    )
    names, policies, terms, others = trial.names, trial.policies, trial.terms, task.others.name
    log = GameLog(terms, others or "", has_pool(task))

    with contextlib.ExitStack() as held:
        with reporting(progress) as references.report:
            entries, advice = [Entry(terms, policy) for policy in policies], []
            if folder is not None:
                doubts = _doubts(task, listed, policies, partner or opponent)
                known = [StoredAgent.of(*pair, task) for pair in zip(policies, names, strict=True)]
                refused: list[list[str]] = [[] for _ in doubts] if unchanged else doubts
                opened = held.enter_context(journals(folder, terms, known, refused))
                entries = [Entry(terms, *pair) for pair in zip(policies, opened, strict=True)]
                condition = f" if you {SAY_UNCHANGED}" * any(refused)
                advice = [
                    f"{folder} keeps the finished games, "
                    f"and the same command goes on from there{condition}"
                ]
            counters: list[Counter] = [trial.tally] if csv is None else [trial.tally, log]
            with noting_failures(names, entries, others, advice):
                play(terms, entries, threads, counters, references.report, outlast_faults=True)

        finished, evaluation = trial.finished(entries), trial.evaluation(entries)
        writers: list[Callable[[], None]] = []
        if folder is not None and not evaluation.failures:
            values = evaluation.to_dict()
            writers.append(lambda: write_json(folder / RESULT_FILE, values, FORMAT_VERSION))
        if csv_file is not None and finished:
            is_exact = all(found.has_exact_table for found in references.findings())
            regrets = {at: entries[at].lost for at in finished if is_exact}
            writers.append(lambda: write_csv(csv_file, log.columns, log.rows(finished, regrets)))
        unwritten = write_each(writers)
    if fault := next((entry.fault for entry in entries if entry.fault), None):
        raise with_results(fault.error, evaluation, [*map(str, unwritten), *advice])
    if unwritten:
        played = "every game was played (in Python, see this error's `evaluation`)"
        notes = [*map(str, unwritten[1:]), played, *advice]
        raise carrying(unwritten[0], notes, evaluation=evaluation)
    warn_of_max_turns(evaluation)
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


def _doubts(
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

"""Playing agents on the same games, and counting what happened."""

import contextlib
import dataclasses
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias, cast, get_args

from fox_agents import load_agent
from fox_agents.registry import AgentLike, load_opponent, respelt
from fox_agents.system.terminal import reporting
from fox_envs import FoxError, Policy
from fox_envs.engine.partners import Partners
from fox_envs.engine.threads import checked_threads
from fox_envs.rule_lists import first_game, rules_to_play
from fox_envs.rule_sets import AnyRules, AnyRulesLike, RuleSets
from fox_envs.settings.validation import checked_number
from fox_train.evaluation.contest import Counter, Entry, Terms, play
from fox_train.evaluation.failures import failures_of, noting_failures, with_results
from fox_train.evaluation.folder import RESULT_FILE, journals
from fox_train.evaluation.game_log import GameLog, check_csv, write_csv
from fox_train.evaluation.games import Illegal
from fox_train.evaluation.identity import Identity, is_known_by_name_alone
from fox_train.evaluation.judge import with_regret
from fox_train.evaluation.live_model import Model, ModelPolicy
from fox_train.evaluation.references import References
from fox_train.evaluation.results import AgentResult, RuleSetResult
from fox_train.evaluation.summary import FORMAT_VERSION, Evaluation
from fox_train.evaluation.tally import Tally
from fox_train.json_files import write_json

Entrant: TypeAlias = AgentLike | Model

DEFAULT_GAMES = 10_000
MAX_GAMES = 10**12


def evaluate(
    rules: AnyRulesLike,
    agents: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
    *,
    opponent: Entrant | None = None,
    partner: Entrant | Sequence[Entrant] | None = None,
    observe_rules: bool = False,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    regret: bool = True,
    explain: int = 0,
    csv: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    illegal: Illegal = "raise",
    threads: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Play every agent on the same games, from every seat equally often.

    An agent is anything that `fox_agents.load_agent` takes, or a live MaskablePPO model; a mapping
    gives them names. `games` is rounded up to a multiple of the number of seats. `regret` compares
    them with perfect play if that is cached or quick to find, and `explain` lists that many of each
    agent's costliest decisions. `csv` gets a row for each game. The results do not depend on
    `threads`, by default one a core.

    In a co-operative game, `partner` holds all the other seats, or a list has one for each. A list
    of rules shares the games evenly, and `observe_rules` shows them to functions and policies.

    The folder `out` keeps the games as they end, and the same call goes on from there. With
    `illegal="forfeit"`, an agent's illegal move ends that game. If an agent raises, the others play
    to the end, and its exception is then raised with their results as its `evaluation`.
    """
    rules = rules_to_play(rules, observe_rules)
    rule_sets = len(rules) if isinstance(rules, RuleSets) else 1
    if illegal not in get_args(Illegal):
        raise FoxError(f"illegal should be 'raise' or 'forfeit', not {illegal!r}")
    folder, listed = None if out is None else Path(out), _listed(agents)
    seed = checked_number("seed", seed, lowest=0)
    explain = checked_number("explain", explain, lowest=0)
    games = checked_number("games", games, 1, MAX_GAMES)
    threads = checked_threads(threads)
    rival = opposition(opponent, rules, progress, partner)
    games += -games % (rule_sets * (1 if rival is None else rules.players))

    solves = any(_is_optimal(agent, rules) for _, agent in listed)
    references = References(rules, rival, solves=solves, regret=regret, explain=explain)
    with reporting(progress) as references.report:
        optimal = references.optimal() if solves else None
    names, policies = entrants(agents, rules, optimal, progress)
    others = None if rival is None else rival.name
    terms = Terms(rules, rival, seed, games, illegal, references, explain, lets_forfeit=True)
    tally = Tally(terms, len(listed), any(map(terms.forfeits, policies)))
    log = GameLog(terms, others or "")

    with contextlib.ExitStack() as held:
        # One that is to go in the folder has to wait for it.
        csv_is_inside = bool(csv and folder and Path(csv).parent.resolve() == folder.resolve())
        if csv is not None and not csv_is_inside:
            check_csv(csv)
        with reporting(progress) as references.report:
            entries = _entries(terms, names, policies, folder, held)
            if csv is not None and csv_is_inside:
                check_csv(csv)
            counters: list[Counter] = [tally] if csv is None else [tally, log]
            with noting_failures(names, entries, others):
                play(terms, entries, threads, counters, references.report, outlast_faults=True)

        finished = {at: name for at, name in enumerate(names) if entries[at].fault is None}
        findings = references.findings() if finished else []
        evaluation = Evaluation(
            rules,
            None if isinstance(rival, Partners) else others,
            seed,
            [_result(terms, tally, at, name, entries[at]) for at, name in finished.items()],
            tally.differences(finished),
            references.mean() if finished or rule_sets == 1 else None,
            next((found.basis for found in findings if found.basis), ""),
            failures_of(names, entries),
            others if isinstance(rival, Partners) else None,
        )
        if csv is not None and finished:
            is_exact = all(found.has_exact_table for found in findings)
            regrets = {at: entries[at].lost for at in finished if is_exact}
            write_csv(csv, log.columns, log.rows(finished, regrets))
        if fault := next((entry.fault for entry in entries if entry.fault), None):
            raise with_results(fault.error, evaluation, folder)
        if folder is not None:
            write_json(folder / RESULT_FILE, evaluation.to_dict(), FORMAT_VERSION)
    _warn_of_stored_games(names, entries, folder)
    for result in evaluation.results:
        if share := result.outcomes["truncation"]:
            warnings.warn(
                f"{result.agent}: {round(share * games):,} games reached max_turns "
                "and count as not won",
                stacklevel=2,
            )
    return evaluation


def _entries(
    terms: Terms,
    names: list[str],
    policies: list[Policy],
    folder: Path | None,
    held: contextlib.ExitStack,
) -> list[Entry]:
    if folder is None:
        return [Entry(terms, policy) for policy in policies]
    agents = [Identity.of(policy, name) for name, policy in zip(names, policies, strict=True)]
    opened = held.enter_context(journals(folder, terms, agents))
    return [Entry(terms, *pair) for pair in zip(policies, opened, strict=True)]


def _warn_of_stored_games(names: list[str], entries: list[Entry], folder: Path | None) -> None:
    for name, entry in zip(names, entries, strict=True):
        if entry.games_read and is_known_by_name_alone(entry.agent):
            warnings.warn(
                f"{name}: {entry.games_read:,} games come from {folder}; "
                "if it plays otherwise now, choose a new folder",
                stacklevel=3,
            )


def _result(terms: Terms, tally: Tally, at: int, name: str, entry: Entry) -> AgentResult:
    result = dataclasses.replace(tally.result(at, name, entry.agent), costliest=entry.costliest)
    if isinstance(terms.rules, RuleSets):
        won = zip(terms.rules, tally.wins[at].tolist(), strict=True)
        each = [RuleSetResult(rules.hash, wins / terms.share) for rules, wins in won]
        result = dataclasses.replace(result, by_rule_set=each)
    assert terms.references is not None
    if (best := terms.references.mean()) is None:
        return result
    return with_regret(result, best, terms.references.findings(), entry.lost)


def opposition(
    opponent: Entrant | None,
    rules: AnyRules,
    progress: bool = False,
    partner: Entrant | Sequence[Entrant] | None = None,
) -> Policy | None:
    """The policy for the other seats, if anyone holds them."""
    rival = None if opponent is None else _loadable(opponent, rules)
    partners = None if partner is None else [_loadable(each, rules) for each in as_list(partner)]
    return load_opponent(rival, rules, partner=partners, progress=progress)


def entrants(
    agents: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
    rules: AnyRules,
    optimal: Policy | None,
    progress: bool,
) -> tuple[list[str], list[Policy]]:
    """Names and policies. `optimal` plays under that name, if it is given."""
    listed = _listed(agents)
    policies = [_policy(agent, rules, optimal, progress) for _, agent in listed]
    named = zip(listed, policies, strict=True)
    return [policy.name if name is None else name for (name, _), policy in named], policies


def as_list(agents: Entrant | Sequence[Entrant]) -> list[Entrant]:
    is_many = isinstance(agents, Sequence) and not isinstance(agents, str)
    return list(cast(Sequence[Entrant], agents)) if is_many else [cast(Entrant, agents)]


def _policy(agent: Entrant, rules: AnyRules, optimal: Policy | None, progress: bool) -> Policy:
    if optimal is not None and _is_optimal(agent, rules):
        return optimal
    return load_agent(_loadable(agent, rules), rules, progress=progress)


def _is_optimal(agent: Entrant, rules: AnyRules) -> bool:
    return isinstance(agent, str) and respelt(agent, rules) == "optimal"


def _loadable(agent: Entrant, rules: AnyRules) -> AgentLike:
    return ModelPolicy(agent, first_game(rules)) if isinstance(agent, Model) else agent


def _listed(
    agents: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
) -> list[tuple[str | None, Entrant]]:
    """Each agent, with its name if it was given one."""
    listed: list[tuple[str | None, Entrant]]
    if isinstance(agents, Mapping):
        listed = [(str(name), agent) for name, agent in agents.items()]
    else:
        listed = [(None, agent) for agent in as_list(agents)]
    if not listed:
        raise FoxError("there is no agent to evaluate")
    return listed

"""Playing agents on the same games, and counting what happened."""

import contextlib
import dataclasses
import itertools
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, cast, get_args

from fox_agents import load_agent
from fox_agents.kits import kit_for
from fox_agents.registry import AgentLike, load_opponent, respelt
from fox_agents.system.terminal import reporting
from fox_envs import FoxError, Policy
from fox_envs.engine.partners import Partners, taken_apart
from fox_envs.engine.threads import checked_threads
from fox_envs.rule_lists import first_game, rules_to_play
from fox_envs.rule_sets import AnyRules, AnyRulesLike, RuleSets
from fox_envs.settings.validation import checked_flag, checked_number
from fox_train.evaluation.contest import Counter, Entry, Terms, play
from fox_train.evaluation.failures import carrying, failures_of, noting_failures, with_results
from fox_train.evaluation.folder import RESULT_FILE, SAY_UNCHANGED, journals, stored_agents
from fox_train.evaluation.game_log import GameLog, write_csv
from fox_train.evaluation.games import Illegal
from fox_train.evaluation.identity import Identity, is_recognisable
from fox_train.evaluation.judge import with_regret
from fox_train.evaluation.live_model import Model, ModelPolicy
from fox_train.evaluation.no_regret import why_no_regret
from fox_train.evaluation.outputs import checked_outputs, write_each
from fox_train.evaluation.references import References, Solving
from fox_train.evaluation.replaced import Replaced, or_replaced
from fox_train.evaluation.results import AgentResult, Replies, RuleSetResult
from fox_train.evaluation.summary import FORMAT_VERSION, Evaluation
from fox_train.evaluation.tables import as_typed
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
    about half a minute, or however long with `solve`. `explain` lists that many of each agent's
    costliest decisions. `csv` gets a row for each game. The results do not depend on `threads`, by
    default one a core.

    In a co-operative game, `partner` holds all the other seats, or a list has one for each. A list
    of rules shares the games evenly, and `observe_rules` shows them to functions and policies.

    The folder `out` keeps the games as they end, and the same call goes on from there. Code that
    you have not named needs your word that it is `unchanged`. With `illegal="forfeit"`, an agent's
    illegal move ends that game. If an agent raises, the others play to the end, and its exception
    is then raised with their results as its `evaluation`. So is the error of a file that fails.
    """
    typed = as_typed(rules)
    rules = rules_to_play(rules, checked_flag("observe_rules", observe_rules))
    rule_sets = len(rules) if isinstance(rules, RuleSets) else 1
    if illegal not in get_args(Illegal):
        raise FoxError(f"illegal should be 'raise' or 'forfeit', not {illegal!r}")
    listed = _listed(agents)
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
    rival = opposition(opponent, rules, progress, partner)
    games += -games % (rule_sets * (1 if rival is None else rules.players))

    solving: Solving = "best_known" if solve else "unasked"
    if any(_is_optimal(agent, rules) for _, agent in listed):
        solving = "optimum"
    references = References(rules, rival, solving, regret=regret, explain=explain)

    def optimal() -> Policy:
        with reporting(progress) as references.report:
            return references.optimal()

    names, policies = _loaded(listed, rules, optimal, progress)
    others = None if rival is None else rival.name
    terms = Terms(rules, rival, seed, games, illegal, references, explain, lets_forfeit=True)
    tally = Tally(terms, len(listed), any(map(terms.forfeits, policies)))
    log = GameLog(terms, others or "")

    with contextlib.ExitStack() as held:
        with reporting(progress) as references.report:
            entries, advice = [Entry(terms, policy) for policy in policies], []
            if folder is not None:
                doubts = _doubts(terms, listed, policies, partner or opponent)
                known = [_identity(terms, *pair) for pair in zip(policies, names, strict=True)]
                refused: list[list[str]] = [[] for _ in doubts] if unchanged else doubts
                opened = held.enter_context(journals(folder, terms, known, refused))
                entries = [Entry(terms, *pair) for pair in zip(policies, opened, strict=True)]
                condition = f" if you {SAY_UNCHANGED}" * any(refused)
                advice = [
                    f"{folder} keeps the finished games, "
                    f"and the same command goes on from there{condition}"
                ]
            counters: list[Counter] = [tally] if csv is None else [tally, log]
            with noting_failures(names, entries, others, advice):
                play(terms, entries, threads, counters, references.report, outlast_faults=True)

        finished = {at: name for at, name in enumerate(names) if entries[at].fault is None}
        findings = references.findings() if finished else []
        results = [_result(terms, tally, at, name, entries[at]) for at, name in finished.items()]
        best = references.mean() if finished or rule_sets == 1 else None
        evaluation = Evaluation(
            rules,
            None if isinstance(rival, Partners) else others,
            seed,
            results,
            tally.differences(finished),
            best,
            next((found.basis for found in findings if found.basis), ""),
            failures_of(names, entries),
            others if isinstance(rival, Partners) else None,
            name=typed,
            no_regret=why_no_regret(rules, rival, best, results) if regret and results else "",
        )
        writers: list[Callable[[], None]] = []
        if folder is not None and not evaluation.failures:
            values = evaluation.to_dict()
            writers.append(lambda: write_json(folder / RESULT_FILE, values, FORMAT_VERSION))
        if csv_file is not None and finished:
            is_exact = all(found.has_exact_table for found in findings)
            regrets = {at: entries[at].lost for at in finished if is_exact}
            writers.append(lambda: write_csv(csv_file, log.columns, log.rows(finished, regrets)))
        unwritten = write_each(writers)
    if fault := next((entry.fault for entry in entries if entry.fault), None):
        raise with_results(fault.error, evaluation, [*map(str, unwritten), *advice])
    if unwritten:
        played = "every game was played (in Python, see this error's `evaluation`)"
        raise carrying(unwritten[0], evaluation, [*map(str, unwritten[1:]), played, *advice])
    for result in evaluation.results:
        if share := result.outcomes["truncation"]:
            warnings.warn(
                f"{result.agent}: {round(share * games):,} games reached max_turns "
                "and count as not won",
                stacklevel=2,
            )
    return evaluation


def _identity(terms: Terms, policy: Policy, name: str) -> Identity:
    if isinstance(policy, Replaced):
        return Identity(name, policy.identity)
    return Identity.of(policy, name, terms.seats_apart)


def _doubts(
    terms: Terms,
    listed: list[tuple[str | None, Entrant]],
    policies: list[Policy],
    others: Entrant | Sequence[Entrant] | None,
) -> list[list[str]]:
    """For each agent, the players of its games that a folder could mistake for others."""
    rules = terms.rules_of(0)
    holders = zip(taken_apart(terms.rival), itertools.cycle(as_list(others or [""])), strict=False)
    rivals = [each.name for each, given in holders if not is_recognisable(each, given, rules)]
    return [
        [policy.name] * (name is None and not is_recognisable(policy, given, rules)) + rivals
        for (name, given), policy in zip(listed, policies, strict=True)
    ]


def _result(terms: Terms, tally: Tally, at: int, name: str, entry: Entry) -> AgentResult:
    own, others = map(Replies.of, entry.replies)
    result = dataclasses.replace(
        tally.result(at, name, entry.agent),
        costliest=entry.costliest,
        replies=own,
        others_replies=others,
    )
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
    optimal: Callable[[], Policy] | None,
    progress: bool,
) -> tuple[list[str], list[Policy]]:
    """Names and policies. `optimal` makes the agent of that name, if it is given."""
    return _loaded(_listed(agents), rules, optimal, progress)


def _loaded(
    listed: list[tuple[str | None, Entrant]],
    rules: AnyRules,
    optimal: Callable[[], Policy] | None,
    progress: bool,
) -> tuple[list[str], list[Policy]]:
    # Those that may have to solve come last, so that a mistake in another is told at once.
    order = sorted(range(len(listed)), key=lambda at: _solves(listed[at][1], rules))
    loaded = {at: _policy(listed[at][1], rules, optimal, progress) for at in order}
    policies = [loaded[at] for at in range(len(listed))]
    named = zip(listed, policies, strict=True)
    return [policy.name if name is None else name for (name, _), policy in named], policies


def as_list(agents: Entrant | Sequence[Entrant]) -> list[Entrant]:
    is_many = isinstance(agents, Sequence) and not isinstance(agents, str)
    return list(cast(Sequence[Entrant], agents)) if is_many else [cast(Entrant, agents)]


def _policy(
    agent: Entrant, rules: AnyRules, optimal: Callable[[], Policy] | None, progress: bool
) -> Policy:
    if optimal is not None and _is_optimal(agent, rules):
        return optimal()
    return load_agent(_loadable(agent, rules), rules, progress=progress)


def _is_optimal(agent: Entrant, rules: AnyRules) -> bool:
    return isinstance(agent, str) and respelt(agent, rules) == "optimal"


def _solves(agent: Entrant, rules: AnyRules) -> bool:
    solved = kit_for(first_game(rules).rules).solver.agents
    return isinstance(agent, str) and respelt(agent, rules) in solved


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

"""Playing agents on the same games, and counting what happened."""

import contextlib
import dataclasses
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, get_args

from fox_agents import Solution, load_agent
from fox_agents.kits import Estimator, best_values, kit_for
from fox_agents.registry import AgentLike, load_opponent, respelt
from fox_agents.system.terminal import reporting
from fox_envs import FoxError, Policy
from fox_envs.catalog import RulesLike, load_game
from fox_envs.engine.game import Game
from fox_envs.engine.threads import checked_threads
from fox_envs.settings.validation import checked_number
from fox_train.evaluation.contest import Counter, Entry, Terms, play
from fox_train.evaluation.failures import failures_of, noting_failures, with_results
from fox_train.evaluation.folder import RESULT_FILE, journals
from fox_train.evaluation.game_log import GameLog, check_csv, write_csv
from fox_train.evaluation.games import Illegal
from fox_train.evaluation.identity import Identity, is_known_by_name_alone
from fox_train.evaluation.judge import with_regret
from fox_train.evaluation.live_model import Model, ModelPolicy
from fox_train.evaluation.results import AgentResult, Reference
from fox_train.evaluation.summary import FORMAT_VERSION, Evaluation
from fox_train.evaluation.tally import Tally
from fox_train.json_files import write_json

Entrant: TypeAlias = AgentLike | Model

DEFAULT_GAMES = 10_000
MAX_GAMES = 10**12


def evaluate(
    rules: RulesLike,
    agents: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
    *,
    opponent: Entrant | None = None,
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

    The folder `out` keeps the games as they end, and the same call goes on from there. With
    `illegal="forfeit"`, an agent's illegal move ends that game. If an agent raises, the others play
    to the end, and its exception is then raised with their results as its `evaluation`.
    """
    game = load_game(rules)
    if illegal not in get_args(Illegal):
        raise FoxError(f"illegal should be 'raise' or 'forfeit', not {illegal!r}")
    folder = None if out is None else Path(out)
    tally = Tally(game, len(listed := _listed(agents)), forfeits=illegal == "forfeit")
    seed = checked_number("seed", seed, lowest=0)
    explain = checked_number("explain", explain, lowest=0)
    games = checked_number("games", games, 1, MAX_GAMES)
    games += -games % tally.seats
    threads = checked_threads(threads)
    rival = opposition(opponent, game, progress)

    with reporting(progress) as report:
        # Not every solution is cached, so the one behind `optimal` is kept for the regret.
        asks_for_it = any(_is_optimal(agent, game) for _, agent in listed)
        best = (
            kit_for(game.rules).solver.optimum(game.rules, rival, report) if asks_for_it else None
        )
    names, policies = entrants(agents, game, best, progress)
    opponent_name = None if rival is None else rival.name

    with contextlib.ExitStack() as held:
        # One that is to go in the folder has to wait for it.
        csv_is_inside = bool(csv and folder and Path(csv).parent.resolve() == folder.resolve())
        if csv is not None and not csv_is_inside:
            check_csv(csv)
        with reporting(progress) as report:
            if best is None and (regret or explain):
                best = kit_for(game.rules).solver.at_hand(game.rules, rival, report)
            judge = _judge(game, rival, best, regret, explain)
            terms = Terms(game, rival, seed, games, illegal, judge and judge.values, explain)
            entries = _entries(terms, names, policies, folder, held)
            if csv is not None and csv_is_inside:
                check_csv(csv)
            log = GameLog(game, opponent_name or "")
            counters: list[Counter] = [tally] if csv is None else [tally, log]
            with noting_failures(names, entries, opponent_name):
                play(terms, entries, threads, counters, report, outlast_faults=True)

        finished = {at: name for at, name in enumerate(names) if entries[at].fault is None}
        optimum = best if regret else None
        evaluation = Evaluation(
            game.rules,
            opponent_name,
            seed,
            [_result(tally, at, name, entries[at], optimum) for at, name in finished.items()],
            tally.differences(finished),
            None if optimum is None else Reference.of(optimum),
            _basis(judge, rival),
            failures_of(names, entries),
        )
        if csv is not None and finished:
            is_exact = judge is not None and judge.values.exact
            regrets = {at: entries[at].lost for at in finished if is_exact}
            write_csv(csv, log.rows(finished, regrets))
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


def _result(tally: Tally, at: int, name: str, entry: Entry, best: Solution | None) -> AgentResult:
    result = dataclasses.replace(tally.result(at, name, entry.agent), costliest=entry.costliest)
    return result if best is None else with_regret(result, best, entry.lost)


def opposition(opponent: Entrant | None, game: Game[Any], progress: bool = False) -> Policy | None:
    """The policy for the other seats, if the game has any."""
    rival = None if opponent is None else _loadable(opponent, game)
    return load_opponent(rival, game.rules, progress=progress)


def entrants(
    agents: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
    game: Game[Any],
    best: Solution | None,
    progress: bool,
) -> tuple[list[str], list[Policy]]:
    """Names and policies. `optimal` plays `best`, if that is given."""
    listed = _listed(agents)
    policies = [_policy(agent, game, best, progress) for _, agent in listed]
    named = zip(listed, policies, strict=True)
    return [policy.name if name is None else name for (name, _), policy in named], policies


def _policy(agent: Entrant, game: Game[Any], best: Solution | None, progress: bool) -> Policy:
    if best is not None and best.policy is not None and _is_optimal(agent, game):
        return best.policy
    return load_agent(_loadable(agent, game), game.rules, progress=progress)


def _is_optimal(agent: Entrant, game: Game[Any]) -> bool:
    return isinstance(agent, str) and respelt(agent, game.rules) == "optimal"


def _loadable(agent: Entrant, game: Game[Any]) -> AgentLike:
    return ModelPolicy(agent, game) if isinstance(agent, Model) else agent


def _listed(
    agents: Entrant | Sequence[Entrant] | Mapping[str, Entrant],
) -> list[tuple[str | None, Entrant]]:
    """Each agent, with its name if it was given one."""
    listed: list[tuple[str | None, Entrant]]
    if isinstance(agents, Mapping):
        listed = [(str(name), agent) for name, agent in agents.items()]
    elif isinstance(agents, Sequence) and not isinstance(agents, str):
        listed = [(None, agent) for agent in agents]
    else:
        listed = [(None, agents)]
    if not listed:
        raise FoxError("there is no agent to evaluate")
    return listed


def _judge(
    game: Game[Any], rival: Policy | None, best: Solution | None, regret: bool, explain: int
) -> Estimator | None:
    """Whose action values the decisions are weighed by, if they need be."""
    is_exact = best is not None and best.policy is not None and best.policy.exact
    return best_values(game.rules, rival, best) if explain or (regret and is_exact) else None


def _basis(judge: Estimator | None, rival: Policy | None) -> str:
    if judge is None or judge.values.exact:
        return ""
    others = "" if judge.opponent is None else f" and the others play {judge.opponent.name}"
    instead = f", not {rival.name}" if rival and judge.opponent is not rival else ""
    return (
        f"Without an exact table, {judge.values.name} judges, and misses its own mistakes. "
        f"Its chances hold if it plays on{others}{instead}."
    )

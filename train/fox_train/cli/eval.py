"""`fox eval`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from fox_agents.registry import baseline_names, load_opponent, runs_code
from fox_agents.solvers.by_game import assumed_opponent, has_solver
from fox_agents.terminal import console, printable
from fox_train.cli import options
from fox_train.evaluation.evaluate import DEFAULT_GAMES, evaluate
from fox_train.evaluation.results import Evaluation
from fox_train.evaluation.tables import print_evaluation

_MISTAKES_LISTED = 10


def eval_command(
    rules: options.RulesArgument,
    agents: options.AgentsOption = None,
    opponent: options.OpponentOption = None,
    games: Annotated[int, options.number_option("Games for each agent.")] = DEFAULT_GAMES,
    seed: options.SeedOption = 0,
    explain: Annotated[
        bool, typer.Option("--explain", help="List each agent's costliest decisions.")
    ] = False,
    csv: options.CsvOption = None,
    threads: options.ThreadsOption = None,
    settings: options.SetOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Compare agents on the same games, with 95% intervals."""
    loaded = options.rules_from(rules, settings)
    agents = agents or baseline_names(loaded)
    with options.running_agents([*agents, opponent]):
        evaluation = evaluate(
            loaded,
            agents,
            opponent=opponent,
            games=games,
            seed=seed,
            explain=explain * _MISTAKES_LISTED,
            csv=csv,
            threads=threads,
            progress=True,
        )
    if as_json:
        options.print_json(evaluation.to_dict())
    else:
        print_evaluation(evaluation, console())
        for note in _notes(evaluation, opponent, explain):
            console(stderr=True).print(f"\n{note}")


def _notes(evaluation: Evaluation, opponent: str | None, explain: bool) -> Iterator[str]:
    if explain:
        for result in evaluation.results:
            if not result.costliest:
                yield f"No mistakes of {printable(result.agent)} were found."
    if explain and not any(result.adjusted for result in evaluation.results):
        yield (
            "Without an exact table, planner, pretrained or lookahead judges, and misses its own "
            f"mistakes. Its chances hold if it plays on{_against(evaluation, opponent)}."
        )
    if (
        evaluation.reference is None
        and evaluation.opponent != "mcts"
        and has_solver(evaluation.rules)
    ):
        if runs_code(opponent or ""):
            yield "For the regret against perfect play, add --agent optimal, which solves the game."
        else:
            also = " and this opponent" if opponent else ""
            yield f"For the regret against perfect play, first run fox solve on these rules{also}."


def _against(evaluation: Evaluation, opponent: str | None) -> str:
    if evaluation.opponent is None:
        return ""
    # A user's code is not run a second time, and estimates are never fitted to it.
    rival = None if runs_code(opponent or "") else load_opponent(opponent, evaluation.rules)
    assumed = assumed_opponent(evaluation.rules, rival)
    instead = "" if assumed is rival else f", not {printable(evaluation.opponent)}"
    return f" and the others play {assumed.name}{instead}"

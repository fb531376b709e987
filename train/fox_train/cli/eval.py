"""`fox eval`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from fox_agents.registry import baseline_names, runs_code
from fox_agents.system.terminal import console, printable
from fox_train.cli import options
from fox_train.evaluation.evaluate import DEFAULT_GAMES, evaluate
from fox_train.evaluation.summary import Evaluation, print_evaluation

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
    if evaluation.basis:
        yield printable(evaluation.basis)
    if evaluation.reference is None and evaluation.opponent != "mcts":
        if runs_code(opponent or ""):
            yield "For the regret against perfect play, add --agent optimal, which solves the game."
        else:
            also = " and this opponent" if opponent else ""
            yield f"For the regret against perfect play, first run fox solve on these rules{also}."

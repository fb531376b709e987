"""`fox eval`."""

from typing import Annotated

import typer

from fox_agents.registry import baseline_names
from fox_agents.terminal import console
from fox_train.cli import options
from fox_train.evaluation.evaluate import DEFAULT_GAMES, evaluate
from fox_train.evaluation.tables import print_evaluation

_MISTAKES_LISTED = 10
_AGENT_HELP = (
    "A built-in name, a run folder, a weights file or module:callable. May be repeated.  "
    "[default: the baselines]"
)


def eval_command(
    rules: options.RulesArgument,
    agents: Annotated[
        list[str] | None, typer.Option("--agent", metavar="AGENT", help=_AGENT_HELP)
    ] = None,
    opponent: options.OpponentOption = None,
    games: Annotated[int, options.number_option("Games for each agent.")] = DEFAULT_GAMES,
    seed: Annotated[int, options.number_option("Chooses the games.")] = 0,
    explain: Annotated[
        bool, typer.Option("--explain", help="List each agent's costliest decisions.")
    ] = False,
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
            progress=True,
        )
    if as_json:
        options.print_json(evaluation.to_dict())
    else:
        print_evaluation(evaluation, console())
    if evaluation.reference is None and not as_json:
        console(stderr=True).print(
            "\nFor the regret against perfect play, first run fox solve with these rules"
            + (" and this opponent." if opponent else ".")
        )

"""`fox tournament`."""

from typing import Annotated

from fox_agents.registry import baseline_names
from fox_agents.system.terminal import console
from fox_train.cli import options
from fox_train.evaluation.tournament import Tournament, tournament
from fox_train.evaluation.trial import DEFAULT_GAMES


def tournament_command(
    rules: options.RulesArgument,
    agents: options.AgentsOption = None,
    games: Annotated[int, options.number_option("Games for each pairing.")] = DEFAULT_GAMES,
    seed: options.SeedOption = 0,
    csv: options.CsvOption = None,
    threads: options.ThreadsOption = None,
    settings: options.SetOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Play every agent against every other in a race, and rate them."""
    loaded = options.rule_sets_from(rules, settings)
    agents = agents or baseline_names(loaded)
    try:
        with options.running_agents(agents):
            found = tournament(
                loaded, agents, games=games, seed=seed, csv=csv, threads=threads, progress=True
            )
    except BaseException as error:
        if isinstance(played := getattr(error, "tournament", None), Tournament):
            _show(played, as_json)
        raise
    _show(found, as_json)


def _show(found: Tournament, as_json: bool) -> None:
    if as_json:
        options.print_json(found.to_dict())
    else:
        found.print(console())

"""`fox tournament`."""

from typing import Annotated

from fox_agents.registry import baseline_names
from fox_agents.terminal import console
from fox_train.cli import options
from fox_train.evaluation.evaluate import DEFAULT_GAMES
from fox_train.evaluation.tables import table, title
from fox_train.evaluation.tournament import Cell, Tournament, tournament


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
    loaded = options.rules_from(rules, settings)
    agents = agents or baseline_names(loaded)
    with options.running_agents(agents):
        found = tournament(
            loaded, agents, games=games, seed=seed, csv=csv, threads=threads, progress=True
        )
    if as_json:
        options.print_json(found.to_dict())
    else:
        _print(found)


def _print(found: Tournament) -> None:
    output, places = console(), range(1, len(found.standings) + 1)
    output.print(f"{title(found.rules)}: {found.games:,} games a pairing, seed {found.seed}\n")
    rows = (
        [
            f"{place}. {each.agent}",
            f"{each.rating:+z.0f}",
            f"{each.ci95[0]:+z.0f} to {each.ci95[1]:+z.0f}",
            *map(_cell, each.against),
        ]
        for place, each in zip(places, found.standings, strict=True)
    )
    headings = ["agent", "rating", "95% interval", *(f"% won against {place}" for place in places)]
    output.print(table(headings, rows))


def _cell(cell: Cell) -> str:
    return f"{100 * cell.win_rate:.1f} ± {50 * (cell.ci95[1] - cell.ci95[0]):.1f}"

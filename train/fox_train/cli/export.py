"""`fox export`."""

from pathlib import Path
from typing import Annotated

import typer

from fox_agents.system.terminal import console
from fox_envs.catalog import load_game
from fox_train.cli import options
from fox_train.datasets.export import DEFAULT_GAMES, export

_NAME_HELP = "The dataset's id.  [default: fox/RULES/AGENT-v0]"
_OUT_HELP = "The folder that holds datasets.  [default: Minari's own]"


def export_command(
    rules: options.RulesArgument,
    agent: options.AgentOption = None,
    opponent: options.OpponentOption = None,
    games: Annotated[int, options.number_option("Episodes to write.")] = DEFAULT_GAMES,
    seed: options.SeedOption = 0,
    name: Annotated[str | None, typer.Option(metavar="ID", help=_NAME_HELP)] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT_HELP)] = None,
    settings: options.SetOption = None,
) -> None:
    """Write an agent's games as a Minari dataset, with masks."""
    loaded = options.rules_from(rules, settings)
    with options.running_agents([agent, opponent]):
        name = export(
            loaded,
            agent or load_game(loaded).baseline,
            opponent=opponent,
            games=games,
            seed=seed,
            name=name,
            out=out,
            progress=True,
        )
    where = "" if out is None else ", with MINARI_DATASETS_PATH set to --out"
    console().print(f"Saved. Open it with minari.load_dataset({name!r}){where}.", soft_wrap=True)

"""`fox export`."""

from pathlib import Path
from typing import Annotated

import typer

from fox_agents.system.terminal import console
from fox_train.cli import options
from fox_train.datasets.export import DEFAULT_GAMES, export
from fox_train.datasets.reference import REFERENCE_GAMES

_NAME_HELP = "The dataset's id.  [default: fox/RULES/AGENT-v0]"
_OUT_HELP = "The folder that holds datasets.  [default: Minari's own]"
_VALUES_HELP = "Store each action's win chance: exact if the solve is short, or else estimated."
_PROBABILITIES_HELP = "Store the agent's probability of each action."
_REFERENCE_HELP = (
    "Games behind Minari's reference scores; 0 for none.  "
    f"[default: {REFERENCE_GAMES}, or 0 if the others may be slow]"
)


def export_command(
    rules: options.RuleSetsArgument,
    agent: options.AgentOption = None,
    opponent: options.OpponentOption = None,
    partners: options.PartnerOption = None,
    games: Annotated[int, options.number_option("Episodes to write.")] = DEFAULT_GAMES,
    seed: options.SeedOption = 0,
    name: Annotated[str | None, typer.Option(metavar="ID", help=_NAME_HELP)] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT_HELP)] = None,
    action_values: Annotated[bool, typer.Option("--action-values", help=_VALUES_HELP)] = False,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help=_PROBABILITIES_HELP)
    ] = False,
    reference_games: Annotated[int | None, options.number_option(_REFERENCE_HELP)] = None,
    settings: options.SetOption = None,
) -> None:
    """Write an agent's games as a Minari dataset, with masks."""
    loaded = options.rule_sets_from(rules, settings)
    with options.running_agents([agent, opponent, *(partners or [])]):
        name = export(
            loaded,
            agent or loaded.first_game.baseline,
            opponent=opponent,
            partner=partners,
            games=games,
            seed=seed,
            name=name,
            out=out,
            action_values=action_values,
            probabilities=probabilities,
            reference_games=reference_games,
            progress=True,
        )
    where = "" if out is None else ", with MINARI_DATASETS_PATH set to --out"
    console().print(f"Saved. Open it with minari.load_dataset({name!r}){where}.", soft_wrap=True)

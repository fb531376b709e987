"""`fox train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import fox_train
from fox_agents.terminal import console, printable
from fox_train.cli import options
from fox_train.evaluation.tables import print_evaluation


def train_command(
    rules: options.RulesArgument,
    config: Annotated[
        str | None, typer.Option(metavar="RECIPE", help="A recipe's name or YAML file.")
    ] = None,
    steps: Annotated[int | None, options.number_option("Steps to train for.")] = None,
    seed: Annotated[int | None, options.number_option("The run's seed.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder.  [default: in runs/]")
    ] = None,
    opponent: options.OpponentOption = None,
    settings: options.SetOption = None,
) -> None:
    """Train MaskablePPO, and compare it with the baselines."""
    loaded = options.rules_from(rules, settings)
    given: dict[str, Any] = {"steps": steps, "seed": seed}
    overrides = {key: value for key, value in given.items() if value is not None}
    recipe = fox_train.load_recipe(loaded, config, **overrides)
    with options.running_agents([opponent]):
        run = fox_train.train(loaded, recipe, opponent=opponent, out=out, progress=True)
    output = console()
    output.print(f"Saved the agent and its learning curve in {printable(str(run.folder))}\n")
    print_evaluation(run.evaluation, output)

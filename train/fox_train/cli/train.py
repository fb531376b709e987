"""`fox train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import fox_train
from fox_agents.system.terminal import console, printable
from fox_envs import FoxError
from fox_train.cli import options
from fox_train.evaluation.summary import print_evaluation
from fox_train.runs.recipe import ALGORITHMS

_ALGORITHM_HELP = f"One of {', '.join(ALGORITHMS)}.  [default: maskable-ppo]"


def train_command(
    rules: Annotated[
        str | None, typer.Argument(metavar="[RULES]", help="A preset name or a YAML file.")
    ] = None,
    config: Annotated[
        str | None, typer.Option(metavar="RECIPE", help="A recipe's name or YAML file.")
    ] = None,
    algorithm: Annotated[str | None, typer.Option(metavar="NAME", help=_ALGORITHM_HELP)] = None,
    steps: Annotated[int | None, options.number_option("Steps to train for.")] = None,
    seed: Annotated[int | None, options.number_option("The run's seed.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder.  [default: in runs/]")
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on with a run that was stopped.")
    ] = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="A torch device.  [default: cpu]")
    ] = None,
    opponent: options.OpponentOption = None,
    settings: options.SetOption = None,
) -> None:
    """Train an agent, and compare it with the baselines."""
    given: dict[str, Any] = {"algorithm": algorithm, "steps": steps, "seed": seed}
    overrides = {key: value for key, value in given.items() if value is not None}
    with options.running_agents([opponent]), options.explaining_interrupts():
        if resume is not None:
            if overrides or rules or config or out or settings:
                raise FoxError("--resume takes the rules and the recipe from its folder, alone")
            run = fox_train.resume(resume, opponent=opponent, device=device, progress=True)
        elif rules is None:
            raise FoxError("give RULES to train on, or a run to --resume")
        else:
            loaded = options.rules_from(rules, settings)
            overrides |= {} if device is None else {"device": device}
            recipe = fox_train.load_recipe(loaded, config, **overrides)
            run = fox_train.train(loaded, recipe, opponent=opponent, out=out, progress=True)
    output = console()
    output.print(f"Saved the agent and its learning curve in {printable(str(run.folder))}\n")
    print_evaluation(run.evaluation, output)

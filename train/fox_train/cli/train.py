"""`fox train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import fox_train
from fox_agents.system.terminal import console, printable
from fox_agents.trained.agent import TrainedAgent
from fox_envs import FoxError
from fox_train.cli import options
from fox_train.evaluation.summary import print_evaluation
from fox_train.runs.recipe import ALGORITHMS

_ALGORITHM_HELP = (
    f"One of {', '.join(ALGORITHMS)}, an installed learner, or module:Class.  "
    "[default: maskable-ppo]"
)
_RESUME_HELP = "Go on with a run that was stopped. With --steps, extend a run in a new folder."


def train_command(
    rules: Annotated[
        str | None, typer.Argument(metavar="[RULES]", help=options.ANY_RULES_HELP)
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
    resume: Annotated[Path | None, typer.Option(metavar="DIR", help=_RESUME_HELP)] = None,
    warm_start: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Begin from this agent's weights.")
    ] = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="A torch device.  [default: cpu]")
    ] = None,
    opponent: options.OpponentOption = None,
    partners: options.PartnerOption = None,
    settings: options.SetOption = None,
) -> None:
    """Train an agent, and compare it with the baselines."""
    given: dict[str, Any] = {"algorithm": algorithm, "steps": steps, "device": device}
    shared = {key: value for key, value in given.items() if value is not None}
    shared |= {"opponent": opponent, "partner": partners or None, "out": out, "progress": True}
    named = [opponent, algorithm, warm_start, *(partners or [])]
    with options.running_agents(named), options.explaining_interrupts():
        if resume is not None:
            if rules or config or settings or warm_start or seed is not None:
                raise FoxError("--resume takes the rules and the recipe from its folder, alone")
            run = fox_train.resume(resume, **shared)
        elif rules is None:
            raise FoxError("give RULES to train on, or a run to --resume")
        else:
            shared |= {} if seed is None else {"seed": seed}
            loaded = options.any_rules_from(rules, settings)
            run = fox_train.train(loaded, config, warm_start=warm_start, **shared)
    output = console()
    saved = "the agent and its" if isinstance(run.agent, TrainedAgent) else "the"
    output.print(f"Saved {saved} learning curve in {printable(str(run.folder))}\n")
    print_evaluation(run.evaluation, output)

"""`fox train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import fox_train
from fox_agents.system.terminal import console, printable
from fox_agents.trained.agent import TrainedAgent
from fox_envs import FoxError
from fox_envs.catalog import game_names, game_type
from fox_envs.errors import SettingError
from fox_envs.rule_lists import load_rule_sets
from fox_envs.settings.documents import folded
from fox_train.cli import options
from fox_train.evaluation.entrants import as_list
from fox_train.evaluation.summary import print_evaluation
from fox_train.learners import ALGORITHMS
from fox_train.learners.recipe import AGENT_KEYS, Recipe
from fox_train.runs.recipe_keys import explain_as_a_rule
from fox_train.runs.stored import is_finished

_Keys = dict[str, Any]

_ALGORITHM_HELP = (
    f"One of {', '.join(ALGORITHMS)}, an installed learner, or module:Class.  "
    "[default: the best for the rules]"
)
_RESUME_HELP = "Go on with a run that was stopped. With --steps, extend a run in a new folder."
_SET_HELP = "Override a rule or a key of the recipe. May be repeated."
_MAY_NAME_CODE = ("algorithm", *AGENT_KEYS)
_KEYS_OF_RESUMING = {"algorithm", "steps", "device", "opponent", "partner"}
#: The other arguments of `train`.
_NO_KEYS = ("rules", "recipe", "callback", "out", "progress")


def train_command(
    rules: Annotated[
        str | None, typer.Argument(metavar="[RULES]", help=options.RULE_SETS_HELP)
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
        str | None,
        typer.Option(
            metavar="NAME", help="A torch device, for maskable-ppo and dqn.  [default: cpu]"
        ),
    ] = None,
    opponent: options.OpponentOption = None,
    partners: options.PartnerOption = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help=_SET_HELP)
    ] = None,
    details: options.DetailsOption = False,
) -> None:
    """Train an agent, and compare it with the best script and with perfect play."""
    flags: dict[str, Any] = {"algorithm": algorithm, "steps": steps, "seed": seed, "device": device}
    flags |= {"opponent": opponent, "partner": partners or None, "warm_start": warm_start}
    rule_keys, keys = _sorted_out(options.overrides_from(settings), flags)
    named = [each for key in _MAY_NAME_CODE for each in as_list(keys.get(key, []))]
    was_finished = resume is not None and "steps" not in keys and is_finished(resume)
    with options.running_agents(map(str, named)), options.explaining_interrupts():
        if resume is not None:
            if rules or config or rule_keys or keys.keys() - _KEYS_OF_RESUMING:
                raise FoxError("--resume takes the rules and the recipe from its folder, alone")
            run = fox_train.resume(resume, out=out, progress=True, **keys)
        elif rules is None:
            raise FoxError("give RULES to train on, or a run to --resume")
        else:
            loaded = load_rule_sets(rules, **rule_keys)
            try:
                run = fox_train.train(loaded, config, out=out, progress=True, **keys)
            except SettingError as error:
                explain_as_a_rule(error, loaded, keys)
                raise
    output = console()
    print_evaluation(run.evaluation, output, details=details)
    saved = "agent and its" if isinstance(run.agent, TrainedAgent) else "run's"
    where = printable(str(run.folder))
    if was_finished:
        output.print(f"\n{where} had finished already; to train it further, give --steps")
    else:
        output.print(f"\nSaved the {run.recipe.algorithm} {saved} learning curve in {where}")


def _sorted_out(settings: _Keys, flags: _Keys) -> tuple[_Keys, _Keys]:
    """The keys for the rules, and those for the recipe, which has all the others."""
    known = {key for game in game_names() for key in game_type(game).rules_type.model_fields}
    rule_keys: _Keys = {}
    keys = {key: value for key, value in flags.items() if value is not None}
    for key, value in folded(settings).items():
        if key in keys:
            raise FoxError(f"--{key.replace('_', '-')} and --set {key} are both given; remove one")
        if key in _NO_KEYS:
            raise FoxError(f"--set {key} is neither a rule nor a key of a recipe")
        (rule_keys if key in known - Recipe.model_fields.keys() else keys)[key] = value
    return rule_keys, keys

"""`fox rules`."""

from typing import Annotated

import typer

from fox_agents.system.terminal import console
from fox_envs import FoxError, load_rules, preset_names
from fox_train.cli.options import SetOption, rules_from
from fox_train.evaluation.tables import table


def rules_command(
    rules: Annotated[
        str | None, typer.Argument(metavar="[RULES]", help="A preset name or a YAML file.")
    ] = None,
    settings: SetOption = None,
) -> None:
    """List the presets, or print a rule set in full as YAML."""
    if rules is not None:
        print(rules_from(rules, settings).to_yaml(), end="")
    elif settings:
        raise FoxError("--set needs RULES to change")
    else:
        rows = [(name, _changes(name)) for name in preset_names()]
        console().print(table(["preset", "differs from the standard game by"], rows, names=2))


def _changes(preset: str) -> str:
    rules = load_rules(preset)
    standard = load_rules(game=rules.game).to_dict()
    changes = [
        f"{key}: {str(value).lower()}" if isinstance(value, int) else key
        for key, value in rules.to_dict().items()
        if value != standard[key]
    ]
    return ", ".join(changes) or "nothing"

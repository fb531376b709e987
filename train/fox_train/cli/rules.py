"""`fox rules`."""

from typing import Annotated

import typer

from fox_agents.system.terminal import console
from fox_envs import FoxError, load_rules, preset_names
from fox_envs.catalog import changes_from_standard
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
        rows = [
            (name, changes_from_standard(load_rules(name)) or "nothing") for name in preset_names()
        ]
        console().print(table(["preset", "differs from the standard game by"], rows, names=2))

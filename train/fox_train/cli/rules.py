"""`fox rules`."""

from typing import Annotated

import typer

from fox_agents.system.terminal import console
from fox_envs import FoxError, load_rules, preset_names
from fox_envs.catalog import FAMILIES, changes_from_standard
from fox_envs.rule_sets import RuleSets
from fox_train.cli.options import RULE_SETS_HELP, SetOption, rule_sets_from
from fox_train.evaluation.tables import table


def rules_command(
    rules: Annotated[str | None, typer.Argument(metavar="[RULES]", help=RULE_SETS_HELP)] = None,
    settings: SetOption = None,
) -> None:
    """List the presets, or print rules in full as YAML."""
    if rules is not None:
        print(RuleSets(rule_sets_from(rules, settings)).to_yaml(), end="")
    elif settings:
        raise FoxError("--set needs RULES to change")
    else:
        rows = [
            (name, changes_from_standard(load_rules(name)) or "nothing") for name in preset_names()
        ]
        console().print(table(["preset", "differs from the standard game by"], rows, names=2))
        console(stderr=True).print(
            f"\nFamilies, each with the splits NAME:train and NAME:test: {', '.join(FAMILIES)}"
        )

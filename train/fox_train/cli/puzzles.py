"""`fox puzzles`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from fox_agents.system.terminal import console, printable
from fox_envs import FoxError
from fox_train.cli import options
from fox_train.puzzle_sets.files import as_line, check_replaceable, standard_name, write_puzzles
from fox_train.puzzle_sets.making import DEFAULT_COUNT, puzzles

_RULES_HELP = f"{options.RULE_SETS_HELP[:-1]}; or standard, for the fixed set."
_COUNT_HELP = f"How many.  [default: {DEFAULT_COUNT:,}, or all of the fixed set]"
_OUT_HELP = "A .jsonl file.  [default: print them]"


def puzzles_command(
    rules: Annotated[str, typer.Argument(metavar="RULES", help=_RULES_HELP, show_default=False)],
    count: Annotated[int | None, options.number_option(_COUNT_HELP)] = None,
    seed: Annotated[int, options.number_option("Chooses the puzzles.")] = 0,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help=_OUT_HELP)] = None,
    opponent: options.OpponentOption = None,
    partners: options.PartnerOption = None,
    settings: options.SetOption = None,
) -> None:
    """Write positions in words, with every move's exact value, as JSON Lines."""
    if out is not None:
        check_replaceable(out)
    if (is_fixed := standard_name(rules) is not None) and settings:
        raise FoxError(f"{rules} is a fixed set, so it takes no --set")
    with options.running_agents([opponent, *(partners or [])]):
        made = puzzles(
            rules if is_fixed else options.rule_sets_from(rules, settings),
            DEFAULT_COUNT if count is None and not is_fixed else count,
            seed,
            opponent=opponent,
            partner=partners or None,
            progress=True,
        )
    if out is None:
        sys.stdout.writelines(as_line(puzzle).decode() for puzzle in made)
    else:
        write_puzzles(out, made)
        console().print(f"Saved {len(made):,} puzzles in {printable(str(out))}")

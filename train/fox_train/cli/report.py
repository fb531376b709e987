"""`fox report`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from fox_train.cli import options
from fox_train.json_files import read_json
from fox_train.reports.page import page
from fox_train.reports.report import FORMAT_VERSION, Report, report
from fox_train.runs.stored import is_archive

_PATHS_HELP = "Folders or archives of runs, or one file from fox report --json."


def report_command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help=_PATHS_HELP)],
    games: Annotated[int, options.number_option("Games for each built-in agent.")] = 100_000,
    seed: options.SeedOption = 0,
    as_json: options.JsonOption = False,
) -> None:
    """Print a Markdown page of runs over seeds, beside the baselines and perfect play."""
    if len(paths) == 1 and paths[0].is_file() and not is_archive(paths[0]):
        found = read_json(paths[0], Report, FORMAT_VERSION)
    else:
        found = report(paths, games, seed, progress=True)
    if as_json:
        options.print_json({"version": FORMAT_VERSION, **dataclasses.asdict(found)})
    else:
        print(page(found), end="")

"""`fox report`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from fox_envs.errors import FoxError
from fox_train.cli import options
from fox_train.json_files import read_json
from fox_train.reports.page import page
from fox_train.reports.report import FORMAT_VERSION, Report, report
from fox_train.reports.standard import markup
from fox_train.reports.standard.entries import standard_report
from fox_train.reports.standard.files import write_report
from fox_train.runs.protocol import standard_protocol
from fox_train.runs.stored import find_runs, is_archive

_GAMES = 100_000
_PATHS_HELP = "Folders or archives of runs, or one file from fox report --json."
_PROTOCOL_HELP = "Score the runs on standard, standard-short or standard-v1, as fox sweep does."
_OUT_HELP = "With --protocol: also write the page, its LaTeX and its figures here."


def report_command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help=_PATHS_HELP)],
    games: Annotated[int, options.number_option("Games for each built-in agent.")] = _GAMES,
    seed: options.SeedOption = 0,
    protocol: Annotated[str | None, typer.Option(metavar="NAME", help=_PROTOCOL_HELP)] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT_HELP)] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Print a Markdown page of runs over seeds, beside the baselines and perfect play."""
    if protocol is not None:
        if (games, seed) != (_GAMES, 0):
            raise FoxError("--protocol takes no --games or --seed: it fixes its own")
        _score(paths, protocol, out, as_json)
        return
    if out is not None:
        raise FoxError("--out is for --protocol; to keep this page, send it to a file with >")
    if len(paths) == 1 and paths[0].is_file() and not is_archive(paths[0]):
        found = read_json(paths[0], Report, FORMAT_VERSION)
        if games not in (_GAMES, found.games) or seed not in (0, found.seed):
            raise FoxError(f"the games of {paths[0]} are played; --games and --seed need its runs")
    else:
        found = report(paths, games, seed, progress=True)
    if as_json:
        options.print_json({"version": FORMAT_VERSION, **dataclasses.asdict(found)})
    else:
        print(page(found), end="")


def _score(paths: list[Path], name: str, out: Path | None, as_json: bool) -> None:
    scored = standard_report(standard_protocol(name), find_runs(paths), progress=True)
    if out is not None:
        write_report(scored, out)
    if as_json:
        options.print_json(scored.to_dict())
    else:
        print(markup.page(scored), end="")

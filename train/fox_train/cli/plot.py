"""`fox plot`."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel, Field

from fox_agents.system.terminal import console, printable
from fox_envs import FoxError
from fox_train.evaluation.tournament import FORMAT_VERSION, Standing
from fox_train.json_files import read_json, write_json
from fox_train.reports import scores as scoring
from fox_train.runs.stored import find_runs, is_archive

_SCORES_VERSION = 1
_PATHS_HELP = "Folders or archives of runs, or one file from fox tournament --json."


class _StoredTournament(BaseModel):
    standings: list[Standing] = Field(min_length=1)


class _StoredScores(BaseModel):
    scores: dict[str, list[list[float]]]


def plot_command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help=_PATHS_HELP)],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png, .svg or .pdf.")] = Path(
        "plot.png"
    ),
    scores: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write final win rates, for rliable.")
    ] = None,
    win_rates: Annotated[
        bool, typer.Option("--win-rates", help="Draw win rates even where the regret is known.")
    ] = False,
) -> None:
    """Draw learning curves over seeds, or a tournament's cross-table."""
    from fox_train.reports import plots

    plots.picture_format(out)
    if len(paths) == 1 and paths[0].is_file() and not is_archive(paths[0]):
        if scores is not None:
            raise FoxError("--scores needs folders of runs")
        standings = read_json(paths[0], _StoredTournament, FORMAT_VERSION).standings
        if any(len(each.against) != len(standings) for each in standings):
            raise FoxError(f"{paths[0]}: its cross-table is not square")
        plots.draw_cross_table(standings, out)
    else:
        if scores is not None:
            _write_scores(scoring.scores(paths), scores)
        plots.draw_curves(find_runs(paths), out, win_rates)
    console().print(f"Saved {printable(str(out))}")


def _write_scores(scores: scoring.Scores, path: Path) -> None:
    if path.is_file() and path.stat().st_size:
        try:
            read_json(path, _StoredScores, _SCORES_VERSION)
        except FoxError:
            raise FoxError(f"{path} holds something other than scores; choose a new file") from None
    write_json(path, scores.to_dict(), _SCORES_VERSION)

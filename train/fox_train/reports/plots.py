"""Pictures of learning curves, of tournaments and of the standard benchmark's scores."""

import contextlib
import math
import textwrap
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from fox_agents.system.files import atomic_file
from fox_agents.system.terminal import printable
from fox_envs import FoxError
from fox_train.evaluation.tournament import Standing
from fox_train.reports.curves import MARKERS, draw_panel, styles_for
from fox_train.reports.standard import StandardReport
from fox_train.runs.methods import by_task_and_method
from fox_train.runs.stored import StoredRun

FORMATS = ("png", "svg", "pdf")
_TITLE_WIDTH = 70
_PANEL_WIDTH, _PANEL_HEIGHT = 7, 4.3  # in inches, without the legend
# Matplotlib's settings are the whole process's, and runs on two threads may end together.
_drawing = threading.Lock()


def draw_curves(runs: Sequence[StoredRun], path: Path, win_rates: bool = False) -> None:
    """A panel for each task, and in it a line for each method."""
    tasks = by_task_and_method(runs)
    styles, columns = styles_for(tasks.values()), min(len(tasks), 2)
    rows = math.ceil(len(tasks) / columns)
    with _picture(path) as figure:
        legends = []
        for number, methods in enumerate(tasks.values(), start=1):
            first = next(iter(methods.values()))[0]
            title = textwrap.fill(printable(first.title), _TITLE_WIDTH, break_on_hyphens=False)
            axes = figure.add_subplot(rows, columns, number, title=title)
            draw_panel(axes, methods, styles, win_rates)
            legends.append(_legend_below(axes))
        tallest = max(legend.get_window_extent().height for legend in legends) / figure.dpi
        figure.set_size_inches(_PANEL_WIDTH * columns, (_PANEL_HEIGHT + tallest) * rows)


def draw_cross_table(standings: Sequence[Standing], path: Path) -> None:
    names = [printable(each.agent) for each in standings]
    rates = np.array([[cell.win_rate for cell in each.against] for each in standings])
    side = 2.5 + 0.9 * len(names)
    with _picture(path, (side + 1.5, side)) as figure:
        axes = figure.add_subplot(title="Win rate, in percent", xlabel="in all the other seats")
        axes.imshow(rates, cmap="Blues", vmin=0, vmax=1)
        for row, each in enumerate(standings):
            for column, cell in enumerate(each.against):
                text = str(cell).replace(" ± ", "\n±")
                colour = "white" if cell.win_rate > 0.6 else "black"
                axes.text(column, row, text, ha="center", va="center", color=colour)
        rated = [
            f"{name} ({each.rating:+z.0f})" for name, each in zip(names, standings, strict=True)
        ]
        axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
        axes.set_yticks(range(len(names)), rated)


def draw_scores(report: StandardReport, path: Path) -> None:
    """A row for each task with a mark for each seed, and one for the interquartile mean."""
    names = [at.task + " (bound)" * (not at.exact) for at in report.tasks]
    rows, count = np.arange(len(names) + 1), len(report.methods)
    with _picture(path, (8, 2.6 + 0.7 * count)) as figure:
        axes = figure.add_subplot(
            title=report.protocol, xlabel="score: random play 0, perfect play 1"
        )
        for number, method in enumerate(report.methods):
            *heights, last = rows + 0.6 * (number + 0.5) / count - 0.3
            style = {"color": f"C{number % 10}", "marker": MARKERS[number % len(MARKERS)]}
            seeds = np.repeat(heights, len(method.scores[0]))
            axes.plot(np.ravel(method.scores), seeds, ls="", ms=5, alpha=0.55, **style)  # type: ignore[arg-type]
            axes.plot(method.ci95, [last, last], color=style["color"], lw=3)
            # Matplotlib would leave a label that starts with an underscore out of the legend.
            axes.plot(method.iqm, last, ls="", ms=6, label=f" {printable(method.label)}", **style)  # type: ignore[arg-type]
        for end in (0, 1):
            axes.axvline(end, color="black", lw=1)
        for between in rows[1:] - 0.5:
            axes.axhline(between, color="#dddddd", lw=0.8)
        axes.set_yticks(rows, [*names, "interquartile mean,\nwith 95% interval"])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.spines[["top", "right", "left"]].set_visible(False)
        figure.legend(loc="outside lower center", ncols=min(count, 3), frameon=False)


@contextlib.contextmanager
def _picture(path: Path, inches: tuple[float, float] | None = None) -> Iterator[Figure]:
    """It is saved at the end. Users' names are never read as mathematics."""
    with _drawing, matplotlib.rc_context({"text.parse_math": False}):
        yield (figure := Figure(inches, dpi=130, layout="constrained"))
        save_figure(figure, path)


def _legend_below(axes: Axes) -> Legend:
    # The pad is in font sizes, so it clears the axis label however tall the panel is.
    return axes.legend(
        loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=3.5, ncols=2, frameon=False
    )


def picture_format(path: Path) -> str:
    if (suffix := path.suffix.lower().lstrip(".")) not in FORMATS:
        raise FoxError(f"{path} should end in one of .{', .'.join(FORMATS)}")
    return suffix


def save_figure(figure: Figure, path: Path) -> None:
    suffix = picture_format(path)
    with atomic_file(path) as file:
        figure.savefig(file, format=suffix)

"""Pictures of learning curves and of tournaments."""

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
from fox_train.reports.curves import draw_panel, styles_for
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
    with picture(path) as figure:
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
    with picture(path, (side + 1.5, side)) as figure:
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


@contextlib.contextmanager
def picture(path: Path, inches: tuple[float, float] | None = None) -> Iterator[Figure]:
    """It is saved at the end. Users' names are never read as mathematics."""
    # Publishers refuse the Type 3 fonts that a PDF would otherwise have.
    with _drawing, matplotlib.rc_context({"text.parse_math": False, "pdf.fonttype": 42}):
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

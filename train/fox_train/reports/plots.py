"""Pictures of learning curves, of tournaments and of the standard benchmark's scores."""

import contextlib
import itertools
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
from matplotlib.ticker import EngFormatter, PercentFormatter

from fox_agents import Solution
from fox_agents.game_agents import solver_for
from fox_agents.registry import agent_names, load_task, names_in
from fox_agents.system.files import atomic_file
from fox_agents.system.terminal import printable, reporting
from fox_envs import FoxError
from fox_train.evaluation.intervals import over_seeds
from fox_train.evaluation.tables import rounded_up
from fox_train.evaluation.tournament import Standing
from fox_train.reports.standard import StandardReport
from fox_train.runs.methods import by_task_and_method
from fox_train.runs.stored import StoredRun

FORMATS = ("png", "svg", "pdf")
_BASELINE_STYLES = ("--", "-.", ":", (0, (6, 2, 1, 2, 1, 2)))
_LABEL_WIDTH, _TITLE_WIDTH = 36, 70
_PANEL_WIDTH, _PANEL_HEIGHT = 7, 4.3  # in inches, without the legend
_MARKERS = "osD^vP*X"
# Matplotlib's settings are the whole process's, and runs on two threads may end together.
_drawing = threading.Lock()


def draw_curves(runs: Sequence[StoredRun], path: Path) -> None:
    """A panel for each task, and in it a line for each method."""
    tasks = by_task_and_method(runs)
    columns = min(len(tasks), 2)
    rows = math.ceil(len(tasks) / columns)
    with _picture(path) as figure:
        legends = []
        for number, methods in enumerate(tasks.values(), start=1):
            first = next(iter(methods.values()))[0]
            title = textwrap.fill(printable(first.title), _TITLE_WIDTH, break_on_hyphens=False)
            axes = figure.add_subplot(rows, columns, number, title=title)
            for (method, repeats), marker in zip(methods.items(), itertools.cycle(_MARKERS)):
                _draw_method(axes, method, repeats, marker)
            _draw_references(axes, first)
            axes.set(xlabel="training steps", ylabel="win rate")
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.yaxis.set_major_formatter(PercentFormatter(1.0))
            axes.spines[["top", "right"]].set_visible(False)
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
            style = {"color": f"C{number % 10}", "marker": _MARKERS[number % len(_MARKERS)]}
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


def _draw_method(axes: Axes, method: str, runs: list[StoredRun], marker: str) -> None:
    """The band is the 95% interval that a report would give."""
    # A run that has not got as far as the others would cut their line short.
    furthest = max(run.steps for run in runs)
    runs = [run for run in runs if run.win_rate is not None or run.steps == furthest]
    curves = [
        np.array([(at.steps, at.win_rate, *at.ci95) for at in run.curve.points]).T for run in runs
    ]
    # Runs may have their points at different steps, and may have been stopped early.
    steps = min(curves, key=lambda curve: curve[0, -1])[0]
    # By [step, run, win rate and its two ends].
    figures = np.array([[np.interp(steps, own, row) for row in rows] for own, *rows in curves])
    figures = figures.transpose(2, 0, 1)
    means = figures[..., 0].mean(axis=1)
    band = np.transpose([over_seeds(at[:, 0].tolist(), at[:, 1:].tolist()) for at in figures])
    count = f" (mean of {len(runs)})" * (len(runs) > 1)
    label = textwrap.fill(f"{printable(method)}{count}, {means[-1]:.1%}", _LABEL_WIDTH)
    # Matplotlib would leave a label that starts with an underscore out of the legend.
    label = " " * label.startswith("_") + label
    (line,) = axes.plot(steps, means, marker=marker, markersize=3.5, label=label)
    axes.fill_between(steps, *band, color=line.get_color(), alpha=0.22, linewidth=0)


def _draw_references(axes: Axes, run: StoredRun) -> None:
    if (best := _known_best(run) or run.reference) is not None:
        bounded = best.kind == "upper_bound"
        figure = f"at most {rounded_up(best.value)}" if bounded else f"{best.value:.1%}"
        axes.axhline(best.value, color="black", lw=1.2, label=f"perfect play, {figure}")
    ranked = sorted(run.curve.baselines.items(), key=lambda baseline: -baseline[1])
    for (name, rate), style in zip(ranked, itertools.cycle(_BASELINE_STYLES)):
        label = f"{printable(name)}, {rate:.1%}"
        axes.axhline(rate, linestyle=style, color="#666666", lw=1, label=label)


def _known_best(run: StoredRun) -> Solution | None:
    """Only for built-in opponents: loading another could run code, or start a long solve."""
    opponent = run.recipe.opponent or None
    built_in = {*agent_names(run.rule_sets)} - {"optimal", "equilibrium"}
    if run.rule_sets.is_list or run.recipe.partner:
        return None
    if opponent is not None and not built_in.issuperset(names_in(opponent)):
        return None
    with reporting(True) as report:
        return solver_for(load_task(run.rule_sets, opponent)).figures(report)


def picture_format(path: Path) -> str:
    if (suffix := path.suffix.lower().lstrip(".")) not in FORMATS:
        raise FoxError(f"{path} should end in one of .{', .'.join(FORMATS)}")
    return suffix


def save_figure(figure: Figure, path: Path) -> None:
    suffix = picture_format(path)
    with atomic_file(path) as file:
        figure.savefig(file, format=suffix)

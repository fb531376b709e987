"""The report's pictures. Each method keeps its colour and its marker in all of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FormatStrFormatter

from fox_agents.system.terminal import printable
from fox_train.learners.algorithm import TRACKS
from fox_train.reports.curves import MARKERS
from fox_train.reports.standard.aggregates import profile
from fox_train.reports.standard.scoring import SCRIPTS, Scored, StandardReport
from fox_train.runs.protocol import standard_protocol

# In points. Below it a regret is noise, and may even be negative.
_LEAST_REGRET = 0.01
# Grey is the scripts'.
_COLOURS = [f"C{at}" for at in range(10) if at != 7]
_SCORE = "score: random play 0, perfect play 1"


def draw_scores(report: StandardReport, figure: Figure) -> None:
    """A row for each task with a mark for each seed, and one for the headline."""
    is_mean = standard_protocol(report.protocol).headline == "mean"
    last_row = f"{'mean' if is_mean else 'interquartile mean'},\nwith 95% interval"
    axes = _rows(report, figure, _SCORE, last_row)
    for method, (*heights, last), style in _lanes(report, len(report.tasks) + 1):
        _seeds(axes, np.array(method.scores), heights, style)
        axes.plot(
            method.mean_ci95 if is_mean else method.ci95, [last] * 2, c=style["color"], lw=1.5
        )
        axes.plot(method.mean if is_mean else method.iqm, last, ls="", ms=6, **style)
    for end in (0, 1):
        axes.axvline(end, color="black", lw=1)


def draw_regrets(report: StandardReport, figure: Figure) -> None:
    axes = _rows(
        report, figure, f"regret in points, from {_LEAST_REGRET} or less; a bar is random play's"
    )
    for method, heights, style in _lanes(report, len(report.tasks)):
        _seeds(
            axes, np.maximum(100 * np.array(method.regrets, float), _LEAST_REGRET), heights, style
        )
    for row, at in enumerate(report.tasks):
        axes.vlines(100 * at.span, row - 0.5, row + 0.5, color="black", lw=1.5)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.grid(axis="x", color="#eeeeee")


def draw_abilities(report: StandardReport, figure: Figure) -> None:
    """A spoke for each task, from random play at the inner ring to perfect play at the rim."""
    angles = np.linspace(0, 2 * np.pi, len(report.tasks) + 1)
    for axes, methods in _panels(report, figure, height=3.3, polar=True):
        for method, style in methods:
            means = np.mean(method.scores, axis=1)
            axes.plot(angles, [*means, means[0]], ms=4, **style)
        axes.set(theta_direction=-1, theta_offset=np.pi / 2, ylim=(-0.15, 1.02))
        axes.set_xticks(angles[:-1], [at.task.replace(" ", "\n") for at in report.tasks])
        axes.set_yticks([0, 0.5, 1], ["0", "0.5", "1"], color="#777777", fontsize=8)
        axes.tick_params(axis="x", pad=0, labelsize=9)
        for label, angle in zip(axes.get_xticklabels(), angles[:-1], strict=True):
            label.set(ha=("center", "left", "right")[int(np.sign(np.sin(angle).round(6)))])
        axes.spines[:].set_visible(False)


def draw_profiles(report: StandardReport, figure: Figure) -> None:
    thresholds = np.linspace(0, 1, 501)
    for axes, methods in _panels(report, figure, height=2.6):
        for method, style in methods:
            shares, band = profile(np.array(method.scores), thresholds)
            axes.plot(thresholds, shares, markevery=100, ms=4, **style)
            if method.track != SCRIPTS:
                axes.fill_between(thresholds, *band.T, color=style["color"], alpha=0.12, lw=0)
        axes.set(
            xlabel="score",
            ylabel="share of runs above it,\nwith 95% band",
            xlim=(0, 1),
            ylim=(0, 1.02),
        )
        axes.spines[["top", "right"]].set_visible(False)


BY_NAME = {
    "abilities": draw_abilities,
    "profiles": draw_profiles,
    "scores": draw_scores,
    "regrets": draw_regrets,
}


def _styles(report: StandardReport) -> list[tuple[Scored, dict[str, Any]]]:
    """The baselines come first, so that they look the same in every report."""
    learners = sorted(
        (method for method in report.methods if method.track != SCRIPTS),
        key=lambda method: (not method.shipped, method.name),
    )
    looks = {
        method.label: {"color": _COLOURS[at % len(_COLOURS)], "marker": MARKERS[at % len(MARKERS)]}
        for at, method in enumerate(learners)
    }
    script = {"color": "#555555", "marker": "x", "linestyle": "--"}
    return [(method, looks.get(method.label, script)) for method in report.methods]


def _legend(report: StandardReport, figure: Figure, columns: int) -> None:
    styles = _styles(report)
    labels = [
        printable(method.label + f", {method.track}" * (method.track != SCRIPTS))
        for method, _ in styles
    ]
    marks = [Line2D([], [], **style) for _, style in styles]
    # Matplotlib would leave a label that starts with an underscore out of the legend.
    spaced = [f" {label}" for label in labels]
    figure.legend(marks, spaced, loc="outside lower center", ncols=columns, frameon=False)


def _rows(report: StandardReport, figure: Figure, xlabel: str, *last: str) -> Axes:
    names = [*(at.task + " (bound)" * (not at.exact) for at in report.tasks), *last]
    figure.set_size_inches(8, 1.6 + len(names) * (0.2 + 0.08 * len(report.methods)))
    axes: Axes = figure.add_subplot(title=report.protocol, xlabel=xlabel)
    for row in range(1, len(names)):
        axes.axhline(row - 0.5, color="#dddddd", lw=0.8)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.spines[["top", "right", "left"]].set_visible(False)
    _legend(report, figure, 2)
    return axes


def _lanes(report: StandardReport, rows: int) -> Iterator[tuple[Scored, Any, dict[str, Any]]]:
    for at, (method, style) in enumerate(_styles(report)):
        heights = np.arange(rows) + 0.8 * (at + 0.5) / len(report.methods) - 0.4
        yield method, heights, {key: style[key] for key in ("color", "marker")}


def _seeds(axes: Axes, figures: Any, heights: Any, style: dict[str, Any]) -> None:
    axes.plot(
        figures.ravel(), np.repeat(heights, figures.shape[1]), ls="", ms=5, alpha=0.6, **style
    )


def _panels(
    report: StandardReport, figure: Figure, height: float, polar: bool = False
) -> Iterator[tuple[Axes, list[tuple[Scored, dict[str, Any]]]]]:
    """One for each track, with the scripts in all."""
    tracks = [track for track in report.tracks if track != SCRIPTS] or [SCRIPTS]
    figure.set_size_inches(3 * max(len(tracks), 2), height + 0.1 * len(report.methods))
    _legend(report, figure, len(tracks))
    for number, track in enumerate(tracks, start=1):
        axes = figure.add_subplot(1, len(tracks), number, polar=polar)
        axes.set_title(TRACKS.get(track, track), pad=14 if polar else 6, fontsize=11)
        yield axes, [each for each in _styles(report) if each[0].track in (track, SCRIPTS)]

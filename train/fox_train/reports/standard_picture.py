"""The standard benchmark's report as one picture."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fox_agents.system.terminal import printable
from fox_train.reports.plots import MARKERS, plain_text, save_figure
from fox_train.reports.standard import StandardReport


def draw_scores(report: StandardReport, path: Path) -> None:
    """A row for each task with a mark for each seed, and one for the interquartile mean."""
    names = [at.task + " (bound)" * (not at.exact) for at in report.tasks]
    rows, count = np.arange(len(names) + 1), len(report.methods)
    with plain_text():
        figure = Figure((8, 2.6 + 0.7 * count), dpi=130, layout="constrained")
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
        save_figure(figure, path)

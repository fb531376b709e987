"""The standard benchmark's report as a table, a page and a picture."""

from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure

from fox_agents.system.files import write_atomically
from fox_agents.system.terminal import printable
from fox_train.json_files import write_json
from fox_train.reports.page import as_markdown, markdown_table
from fox_train.reports.plots import MARKERS, plain_text, save_figure
from fox_train.reports.standard import FORMAT_VERSION, Scored, StandardReport

STEM = "standard"


def rows_of(report: StandardReport) -> tuple[list[str], list[list[str]]]:
    """Headings, and a row for each method."""
    headings = ["Learner", "IQM", "95% interval", *(scale.task for scale in report.tasks)]
    rows = []
    for method in report.methods:
        row = [_label(method), f"{method.iqm:.3f}", "{:.3f} to {:.3f}".format(*method.ci95)]
        for scale, scores, rates in zip(report.tasks, method.scores, method.win_rates, strict=True):
            marks = "+" * (not scale.exact) + "!" * (None in rates)
            row.append(f"{fmean(scores):z.3f}{marks}")
        rows.append(row)
    return headings, rows


def key_of(report: StandardReport) -> str:
    is_whole = not any(None in rates for each in report.methods for rates in each.win_rates)
    return (
        f"{report.protocol}: {report.steps:,} steps, and the mean of "
        f"{len(report.methods[0].scores[0])} seeds. Random play scores 0 and perfect play 1. "
        "A score with + is against a bound, so it is a lower limit, as the IQM then is."
        + " With !, some runs are missing and score 0."
        * (not is_whole)
    )


def page(report: StandardReport) -> str:
    headings, rows = rows_of(report)
    table = markdown_table(headings, ([as_markdown(name), *rest] for name, *rest in rows))
    scales = markdown_table(
        ["Task", "Random play wins", "Perfect play wins"],
        (
            [at.task, f"{at.random:.2%}", "at most " * (not at.exact) + f"{at.perfect:.2%}"]
            for at in report.tasks
        ),
    )
    return f"{table}\n{key_of(report)}\n\n{scales}"


def write_report(report: StandardReport, folder: Path) -> None:
    write_json(folder / f"{STEM}.json", report.to_dict(), FORMAT_VERSION)
    draw(report, folder / f"{STEM}.png")
    text = f"![Each task's scores]({STEM}.png)\n\n{page(report)}"
    write_atomically(folder / f"{STEM}.md", text.encode())


def draw(report: StandardReport, path: Path) -> None:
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
            axes.plot(method.iqm, last, ls="", ms=6, label=f" {printable(_label(method))}", **style)  # type: ignore[arg-type]
        for end in (0, 1):
            axes.axvline(end, color="black", lw=1)
        for between in rows[1:] - 0.5:
            axes.axhline(between, color="#dddddd", lw=0.8)
        axes.set_yticks(rows, [*names, "interquartile mean,\nwith 95% interval"])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.spines[["top", "right", "left"]].set_visible(False)
        figure.legend(loc="outside lower center", ncols=min(count, 3), frameon=False)
        save_figure(figure, path)


def _label(method: Scored) -> str:
    return method.name + " (ours)" * method.shipped

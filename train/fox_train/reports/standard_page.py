"""The standard benchmark's report as a table and a page."""

from pathlib import Path
from statistics import fmean

from fox_agents.system.files import write_atomically
from fox_train.evaluation.tables import rounded_up
from fox_train.json_files import write_json
from fox_train.reports.page import as_markdown, markdown_table
from fox_train.reports.standard import FORMAT_VERSION, StandardReport

STEM = "standard"


def rows_of(report: StandardReport) -> tuple[list[str], list[list[str]]]:
    """Headings, and a row for each method."""
    headings = ["Learner", "IQM", "95% interval", *(scale.task for scale in report.tasks)]
    rows = []
    for method in report.methods:
        row = [method.label, f"{method.iqm:.3f}", "{:.3f} to {:.3f}".format(*method.ci95)]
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
            [
                at.task,
                f"{at.random:.2%}",
                f"{at.perfect:.2%}" if at.exact else f"at most {rounded_up(at.perfect)}",
            ]
            for at in report.tasks
        ),
    )
    return f"{table}\n{key_of(report)}\n\n{scales}"


def write_report(report: StandardReport, folder: Path) -> None:
    from fox_train.reports.plots import draw_scores  # matplotlib is slow to import

    write_json(folder / f"{STEM}.json", report.to_dict(), FORMAT_VERSION)
    draw_scores(report, folder / f"{STEM}.png")
    text = f"![Each task's scores]({STEM}.png)\n\n{page(report)}"
    write_atomically(folder / f"{STEM}.md", text.encode())

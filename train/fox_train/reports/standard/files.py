"""The report as a folder's files."""

from pathlib import Path

from fox_agents.system.files import naming, write_atomically
from fox_train.json_files import write_json
from fox_train.reports.standard import markup
from fox_train.reports.standard.scoring import FORMAT_VERSION, StandardReport

STEM = "standard"
PAGE_FILE, FIGURES_FOLDER = f"{STEM}.md", f"{STEM}-figures"
_ABOVE_TABLES = {
    "Scores": ["abilities", "profiles"],
    "By task": ["scores"],
    "Regret": ["regrets"],
}


def write_report(report: StandardReport, folder: Path) -> None:
    # Matplotlib is slow to import.
    from fox_train.reports.plots import picture, save_figure
    from fox_train.reports.standard import figures

    with naming(folder):
        (folder / FIGURES_FOLDER).mkdir(parents=True, exist_ok=True)
    write_json(folder / f"{STEM}.json", report.to_dict(), FORMAT_VERSION)
    pictures = {
        title: "".join(f"![{name}]({FIGURES_FOLDER}/{name}.svg)\n\n" for name in names)
        for title, names in _ABOVE_TABLES.items()
    }
    for name, text in (
        (PAGE_FILE, markup.page(report, pictures)),
        (f"{STEM}.tex", markup.latex(report)),
        (f"{STEM}.bib", markup.bibtex(report)),
    ):
        write_atomically(folder / name, text.encode())
    for name, draw in figures.BY_NAME.items():
        with picture(folder / FIGURES_FOLDER / f"{name}.svg") as figure:
            draw(report, figure)
            save_figure(figure, folder / FIGURES_FOLDER / f"{name}.pdf")
            if name == "scores":
                save_figure(figure, folder / f"{STEM}.png")

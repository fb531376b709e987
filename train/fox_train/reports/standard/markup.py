"""The report in Markdown, LaTeX and BibTeX. Users' names stay text in each."""

import textwrap
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Literal

from fox_agents.system.terminal import printable
from fox_train.reports.page import as_markdown, markdown_table
from fox_train.reports.standard import tables
from fox_train.reports.standard.scoring import StandardReport

_TITLE = "two board games for reinforcement learning, scored against perfect play"
_NAME_WIDTH = 16
_IN_LATEX = {sign: f"\\{sign}" for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
    # After the end of a row, these would be its options.
    "[": "{[}",
    "*": "{*}",
}
# Grave, acute, circumflex, tilde, diaeresis, ring, caron and cedilla, which every font has.
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}


def markdown(table: tables.Table) -> str:
    headings, *rows = ([*map(as_markdown, row)] for row in (table.headings, *table.rows))
    return f"{markdown_table(headings, rows)}\n{table.key}\n"


def page(report: StandardReport, pictures: Mapping[str, str] | None = None) -> str:
    """`pictures` has the Markdown that goes above some of the tables, by their titles."""
    sections = [
        f"## {table.title}\n\n{(pictures or {}).get(table.title, '')}{markdown(table)}"
        for table in tables.all_tables(report)
    ]
    claims = "".join(f"> {as_markdown(claim)}\n\n" for claim in tables.claims(report))
    citing = f"## To cite\n\n{claims}```bibtex\n{bibtex(report)}```\n"
    return "\n".join([f"# {report.protocol}\n", *sections, citing])


def bibtex(report: StandardReport) -> str:
    return (
        "@misc{fox-envs,\n"
        "  author = {{The fox-envs authors}},\n"
        f"  title = {{{{fox-envs}}: {_TITLE}}},\n"
        "  year = {2027},\n"
        f"  note = {{Version {report.versions['fox-envs']}, protocol {report.protocol}}}\n"
        "}\n"
    )


def latex(report: StandardReport) -> str:
    """Tables to \\input. They need no package, and take booktabs' rules if it is loaded."""
    rules = "".join(
        f"\\providecommand{{\\{rule}rule}}{{\\hline}}\n" for rule in ("top", "mid", "bottom")
    )
    headline, tracks = tables.headline(report), [method.track for method in report.methods]
    # A track is a heading here, since a column of them would not fit.
    headings, *rows = (row[1:] for row in (headline.headings, *headline.rows))
    made = [
        _table(headline._replace(headings=headings, rows=rows, names=1), "fox-scores", tracks),
        _table(tables.scores(report), "fox-tasks", tracks),
        _table(tables.improvements(report), "fox-improvements") if report.improvements else "",
    ]
    return "".join([rules, *made])


def _table(table: tables.Table, label: str, groups: Sequence[str] = ()) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    body = []
    for at, cells in enumerate(table.rows):
        if groups and groups[at] not in groups[:at]:
            body.append(line([rf"\emph{{{groups[at]}}}"]))
        names = (_stacked(textwrap.wrap(name, _NAME_WIDTH), "t") for name in cells[: table.names])
        body.append(line([*names, *map(as_latex, cells[table.names :])]))
    lines = [
        "",
        r"\begin{table*}",
        rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{18 / len(table.headings):.1f}pt}}",
        rf"\caption{{{as_latex(table.key)}}}",
        rf"\label{{tab:{label}}}\smallskip",
        rf"\begin{{tabular}}{{@{{}}{'l' * len(table.headings)}@{{}}}}",
        r"\toprule",
        line([_stacked(heading.split(), "b") for heading in table.headings]),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _stacked(lines: list[str], level_with: Literal["t", "b"]) -> str:
    """One cell. Stacking keeps eight tasks, and a long name, within the width of a page."""
    text = r"\\".join(map(as_latex, lines))
    stack = rf"\begin{{tabular}}[{level_with}]{{@{{}}l@{{}}}}{text}\end{{tabular}}"
    return stack if len(lines) > 1 else text


def as_latex(text: str) -> str:
    """In ASCII. What pdfLaTeX has no letter for is given by its code."""
    letters = "".join(map(_letter, unicodedata.normalize("NFC", printable(text))))
    return letters.replace("--", "-{}-").replace("--", "-{}-")


def _letter(letter: str) -> str:
    if letter.isascii():
        return _IN_LATEX.get(letter, letter)
    if letter in _GREEK:
        return f"$\\{_GREEK[letter]}$"
    parts = unicodedata.normalize("NFD", letter)
    base, mark = parts[0], parts[1:]
    if base.isascii() and base.isalpha() and mark in _ACCENTS:
        return f"\\{_ACCENTS[mark]}{{{base}}}"
    return f"(U+{ord(letter):04X})"

"""The manual's tables of measured figures. Each function is a kind that a page may name."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

from fox_agents.solvers.shipped import FOLDER as OPTIMA
from fox_envs import load_rules
from fox_envs.catalog import load_game
from fox_train.evaluation.explanation import in_points
from fox_train.evaluation.tables import rounded_up
from fox_train.json_files import read_json
from fox_train.reports.page import markdown_table, page
from fox_train.reports.report import FORMAT_VERSION, Report
from fox_train.reports.standard import markup, tables
from fox_train.reports.standard.scoring import read_report, shipped_file
from fox_train.runs.protocol import standard_protocol

_RESULTS = Path(__file__).parents[1] / "benchmarks" / "results.json"


def _benchmarks() -> dict[str, Any]:
    results: dict[str, Any] = json.loads(_RESULTS.read_text(encoding="utf-8"))
    return results


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:g}"


def _spread(spread: dict[str, float]) -> list[str]:
    median, low, high = map(_figure, spread.values())
    return [median, f"{low} to {high}"]


def ratios(sections: str) -> str:
    return markdown_table(
        ["Ours", "Beside", "Ratio", "Range"],
        (
            [each["ours"], each["peer"], *_spread(each["ratio"])]
            for section in sections.split()
            for each in _benchmarks()[section]["ratios"]
        ),
    )


def rates(section: str) -> str:
    return markdown_table(
        ["Environment", "Games", "Bytes a step", "Steps a second", "Range"],
        (
            [
                each["name"],
                *(f"{each[key]:,}" for key in ("games", "bytes_a_step")),
                *_spread(each["steps_a_second"]),
            ]
            for each in _benchmarks()[section]["rates"]
        ),
    )


def training_rates(section: str) -> str:
    rates = _benchmarks()[section]["steps_a_second"].items()
    rows = ([name, *_spread(each)] for name, each in rates)
    return markdown_table(["Learner", "Steps a core-second", "Range"], rows)


def against_release(section: str) -> str:
    rows = (
        [
            f"`{row['learner']}`",
            f"`{row['preset']}`",
            f"{100 * fmean(row['regrets']):.2f}",
            f"{100 * min(row['regrets']):.2f} to {100 * max(row['regrets']):.2f}",
            f"{fmean(row['core_seconds']):.1f}",
            f"{sum(row['core_seconds']) / sum(row['release_core_seconds']):.2f}",
            _plain(row["processor"]),
        ]
        for row in _benchmarks()[section]["rows"]
    )
    headings = ["Learner", "Preset", "Regret", "Range", "Core-seconds", "Time beside 0.1.0's"]
    return markdown_table([*headings, "Processor"], rows)


def _plain(processor: str) -> str:
    return processor.replace("(R)", "").partition(" Processor")[0]


def scaling(kind: str) -> str:
    rows = _benchmarks()["first_step" if kind == "compiles" else "scaling"][kind]
    return markdown_table(
        [key.replace("_", " ").capitalize() for key in rows[0]],
        ([f"`{preset}`", *map(_figure, figures)] for preset, *figures in map(dict.values, rows)),
    )


def saved_rows(section: str) -> str:
    """Of a benchmark that names its own columns."""
    rows = _benchmarks()[section]["rows"]
    table = markdown_table([*map(str.capitalize, rows[0])], ([*map(str, r.values())] for r in rows))
    return f"{table}\n{setting(section)}"


def judged_curves(section: str) -> str:
    headings = ["Preset", "Core-seconds without judging", "Added", "Range", "Share"]
    table = markdown_table(
        [*headings, "Last win rate, ± points", "Last regret, ± points"],
        (
            [
                f"`{row['preset']}`",
                f"{row['unjudged_run']:.1f}",
                *_spread(row["added"]),
                f"{row['share']:.1%}",
                *(f"{100 * row[key]:.2f}" for key in ("win_rate_margin", "regret_margin")),
            ]
            for row in _benchmarks()[section]["rows"]
        ),
    )
    return f"{table}\n{setting(section)}"


def standard(protocol_and_tables: str) -> str:
    name, *wanted = protocol_and_tables.split()
    scored = read_report(shipped_file(standard_protocol(name)))
    return "\n".join(markup.markdown(getattr(tables, each)(scored)) for each in wanted)


def ablations(section: str) -> str:
    scored = read_report(shipped_file(standard_protocol()))
    usual = {
        (at.task, method.name): seeds
        for method in scored.methods
        for at, seeds in zip(scored.tasks, method.scores, strict=True)
    }
    rows = []
    for row in _benchmarks()[section]["rows"]:
        scores = map(_over_seeds, (usual[row["task"], row["learner"]], row["scores"]))
        rows.append([row["task"], f"`{row['learner']}`", row["change"], *scores])
    return markdown_table(["Task", "Learner", "Change", "As it is", "With the change"], rows)


def _over_seeds(scores: list[float]) -> str:
    return f"**{fmean(scores):.3f}**, {min(scores):.3f} to {max(scores):.3f}"


def generalisation(section: str) -> str:
    found, cells = _benchmarks()[section], defaultdict[tuple[str, str], dict[str, str]](dict)
    for row in found["rows"]:
        points = [100 * regret for regret in row["held_out"]]
        cell = f"**{fmean(points):.1f}**, {min(points):.1f} to {max(points):.1f}"
        cell += f" ({100 * fmean(row['trained_on']):.1f})"
        cells[row["family"], row["learner"]][str(row["rule_sets"] or "Unlimited")] = cell
    table = markdown_table(
        ["Family", "Learner", *next(iter(cells.values()))],
        ([f"`{family}`", f"`{name}`", *row.values()] for (family, name), row in cells.items()),
    )
    scripts = markdown_table(
        ["Family", "Script", "Regret", "95% interval over rule sets"],
        (
            [
                f"`{family}`",
                f"`{name}`",
                f"{100 * mean:.1f}",
                f"{100 * low:.1f} to {100 * high:.1f}",
            ]
            for family, each in found["scripts"].items()
            for name, (mean, (low, high)) in each.items()
        ),
    )
    return f"{table}\n{scripts}"


def setting(sections: str) -> str:
    found = [_benchmarks()[section] for section in sections.split()]
    versions = {name: version for each in found for name, version in each["versions"].items()}
    listed = ", ".join(f"{name} {version}" for name, version in versions.items())
    first = found[0]["processor"]
    others = "".join(
        f" ({section} on {each['processor']})"
        for section, each in zip(sections.split(), found, strict=True)
        if each["processor"] != first
    )
    return textwrap.fill(f"Measured on {first}{others}, with {listed}.", 100) + "\n"


def calibration(file: str) -> str:
    """The largest gap of each estimator on each preset, in points."""
    gaps: dict[str, dict[str, float]] = {}
    for each in json.loads(_RESULTS.with_name(file).read_text(encoding="utf-8"))["results"]:
        others = " against `random` or itself" * (each["opponent"] not in (None, "greedy"))
        row, column = gaps.setdefault(each["preset"], {}), f"`{each['estimator']}`{others}"
        found = (abs(tenth["shown"] - tenth["won"]) for tenth in each["tenths"])
        row[column] = max(row.get(column, 0), *found)
    columns = sorted({column for row in gaps.values() for column in row})
    return markdown_table(
        ["Preset", *columns],
        (
            [f"`{preset}`", *(f"{100 * row[key]:.1f}" if key in row else "" for key in columns)]
            for preset, row in gaps.items()
        ),
    )


def _report(file: str) -> Report:
    return read_json(_RESULTS.with_name(file), Report, FORMAT_VERSION)


def report(file: str) -> str:
    return page(_report(file))


def headline(presets: str) -> str:
    """The README's figures, which are a few of those on the pages of results and performance."""
    found, rows = _report("learning.json"), []
    for preset in presets.split():
        (task,) = (each for each in found.tasks if each.rules_hash == load_rules(preset).hash)
        played = {each.agent: each for each in task.baselines}
        script, champion = played[load_game(preset).baseline], played["champion"]
        best = task.reference
        assert best is not None
        regret = champion.regret(best)
        assert regret is not None
        mean, low, high = (f"{100 * figure:.2f}" for figure in (regret[0], *regret[1]))
        rows.append(
            [
                f"`{preset}`",
                f"{script.win_rate:.2%} (`{script.agent}`)",
                f"{champion.win_rate:.2%}",
                "at most " * (not best.exact) + f"{mean} ({low} to {high})",
                f"{best.value:.2%}" if best.exact else f"at most {rounded_up(best.value)}",
            ]
        )
    headings = ["Preset", "Reference script", "`champion`", "Its regret, in points", "Perfect play"]
    peers = _benchmarks()["peers"]
    processor = _plain(peers["processor"])
    lead = {(each["ours"], each["peer"]): each["ratio"]["median"] for each in peers["ratios"]}
    race, outfoxed = (
        lead["Race, batch", "pgx tic_tac_toe"],
        lead["Outfoxed!, batch", "pgx connect_four"],
    )
    return (
        f"`fox eval PRESET --agent champion --games {found.games}` prints these for the shipped "
        f"agents. A race is against `greedy`.\n\n{markdown_table(headings, rows)}\n"
        f"On one core of an {processor}, a batch of races steps {race:.1f} times as fast "
        f"as pgx's tic-tac-toe,\nand a batch of Outfoxed! {outfoxed:.1f} times as fast as its "
        "Connect Four.\n"
    )


def by_seat(presets: str) -> str:
    """The shipped optima, whose means are among the results."""
    rows = []
    for preset in presets.split():
        shipped = json.loads((OPTIMA / f"{preset}.json").read_text(encoding="utf-8"))
        rows.append([f"`{preset}`", ", ".join(f"{seat:.3%}" for seat in shipped["by_seat"])])
    return markdown_table(["Preset", "The best response to `greedy` wins, by seat"], rows)


def _replies(counts: dict[str, int] | None) -> str:
    return "" if counts is None else f"{counts['unreadable']:,} of {counts['total']:,}"


def _puzzle_scores(rows: Iterable[dict[str, Any]]) -> str:
    return markdown_table(
        ["Agent", "Standard puzzles", "Score", "95% interval", "Best moves", "Unreadable replies"],
        (
            [
                row["agent"],
                f"{row['puzzles']:,}",
                f"{row['score']:z.2f}",
                " to ".join(f"{end:z.2f}" for end in row["ci95"]),
                f"{row['best_moves']:.0%}",
                _replies(row.get("replies")),
            ]
            for row in rows
        ),
    )


def served_model(section: str) -> str:
    found = _benchmarks()[section]
    games = markdown_table(
        [
            "Agent",
            f"Games of `{found['rules']}` won",
            "Regret",
            "95% interval",
            "Unreadable replies",
        ],
        (
            [
                row["agent"],
                f"{row['wins']} of {row['games']}",
                *in_points(row["regret"], row["regret_ci95"]),
                _replies(row["replies"]),
            ]
            for row in found["games"]
        ),
    )
    return f"{_puzzle_scores(found['puzzles'])}\n{games}\n{setting(section)}"


def grpo(section: str) -> str:
    found = _benchmarks()[section]
    budget = (
        f"Its default budget is {found['minutes']:g} minutes, which gave {found['steps']} updates"
    )
    table = _puzzle_scores([found["before"], found["after"]])
    return f"{budget} of the small model on one core.\n\n{table}\n{setting(section)}"


TABLES = (
    ratios,
    rates,
    training_rates,
    against_release,
    scaling,
    saved_rows,
    judged_curves,
    standard,
    ablations,
    generalisation,
    setting,
    calibration,
    report,
    headline,
    by_seat,
    served_model,
    grpo,
)

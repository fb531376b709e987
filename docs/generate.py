"""Write the tables that come from the code and the benchmarks into the manual and the README.

A page marks a place with `<!-- table: KIND ARGUMENT -->` and `<!-- end -->`. This also
writes the JSON Schemas in schemas/.
"""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

from fox_agents.game_agents import game_agents
from fox_agents.solvers.shipped import FOLDER as OPTIMA
from fox_envs import load_rules
from fox_envs.adapters.text_env import FoxTextEnv
from fox_envs.catalog import load_game
from fox_envs.engine.layout import Layout
from fox_envs.rule_lists import first_game, load_rule_sets
from fox_train import Recipe, load_recipe
from fox_train.evaluation.tables import rounded_up
from fox_train.json_files import read_json
from fox_train.learners import RECIPE_TYPES
from fox_train.reports import standard_page
from fox_train.reports.page import markdown_table, page
from fox_train.reports.report import FORMAT_VERSION, Report
from fox_train.reports.standard import FORMAT_VERSION as STANDARD_VERSION
from fox_train.reports.standard import StandardReport, shipped_file
from fox_train.runs.protocol import PROTOCOLS
from fox_train.schemas import KINDS, schema

_ROOT = Path(__file__).parents[1]
PAGES = [_ROOT / "README.md", *sorted((_ROOT / "docs").rglob("*.md"))]
_RESULTS = _ROOT / "benchmarks" / "results.json"
_SCHEMAS = _ROOT / "schemas"
_SIZES = "steps", "envs", "n_steps"
_PLACE = re.compile(r"(<!-- table: (\S+) (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def _span(start: int, stop: int) -> str:
    return str(start) if stop == start + 1 else f"{start}–{stop - 1}"


def observation(presets: str) -> str:
    layouts = {preset: load_game(preset).layout for preset in presets.split()}
    if len(layouts) == 1:
        return _fields(layouts[presets])
    spans = (
        (field.name, preset, _span(at.start, at.stop), field.meaning)
        for preset, layout in layouts.items()
        for field, at in zip(layout.fields, layout.slices.values(), strict=True)
    )
    return _side_by_side("Field", [*layouts], spans)


def _side_by_side(kind: str, columns: list[str], cells: Iterable[tuple[str, str, str, str]]) -> str:
    """From (name, column, value, meaning). A name has a row for each of its meanings."""
    names: dict[str, dict[str, dict[str, str]]] = {}
    for name, column, value, meaning in cells:
        names.setdefault(name, {}).setdefault(meaning, {})[column] = value
    return markdown_table(
        [kind, *(f"`{column}`" for column in columns), "Meaning"],
        (
            [f"`{name}`", *(values.get(column, "") for column in columns), meaning]
            for name, meanings in names.items()
            for meaning, values in meanings.items()
        ),
    )


def observed_rules(split: str) -> str:
    plain = first_game(split).layout
    return _fields(first_game(load_rule_sets(split, observe_rules=True)).layout, len(plain.fields))


def _fields(layout: Layout, first: int = 0) -> str:
    places = ((field, layout.slices[field.name]) for field in layout.fields[first:])
    return markdown_table(
        ["Index", "Field", "Meaning"],
        ([_span(at.start, at.stop), f"`{field.name}`", field.meaning] for field, at in places),
    )


def first_prompt(preset: str) -> str:
    text, _ = FoxTextEnv(preset, seat=0).reset(seed=0)
    return f"```text\n{text}\n```\n"


def actions(preset: str) -> str:
    rows, start = [], 0
    for name, size, meaning in load_game(preset).action_groups():
        if size:
            rows.append([_span(start, start + size), name, meaning])
        start += size
    return markdown_table(["Action", "Name", "Meaning"], rows)


def kinds(presets: str) -> str:
    rows = [
        [load_game(preset).title, name, meaning]
        for preset in presets.split()
        for name, meaning in game_agents(load_rules(preset)).mistakes.meanings.items()
    ]
    return markdown_table(["Game", "Kind", "Meaning"], rows)


def rules(preset: str) -> str:
    return f"```yaml\n{load_rules(preset).to_yaml()}```\n"


def recipe(algorithms: str) -> str:
    """These algorithms' own keys side by side, or with "all" those that every algorithm has."""
    if algorithms == "all":
        shared = ((key, field) for key, field in Recipe.model_fields.items() if field.description)
        rows = ([f"`{key}`", _shown(field.default), field.description] for key, field in shared)
        return markdown_table(["Key", "Default", "Meaning"], rows)
    cells = []
    for name in algorithms.split():
        games = [load_recipe(game, algorithm=name) for game in ("outfoxed", "fleeting-foxes")]
        for key, field in RECIPE_TYPES[name].model_fields.items():
            if field.description and (key in _SIZES or key not in Recipe.model_fields):
                defaults = "; ".join(dict.fromkeys(_shown(getattr(each, key)) for each in games))
                cells.append((key, name, defaults, "" if key in _SIZES else field.description))
    return _side_by_side("Key", algorithms.split(), cells)


def _shown(value: object) -> str:
    return json.dumps(value).replace('"', "")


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
        ]
        for row in _benchmarks()[section]["rows"]
    )
    headings = ["Learner", "Preset", "Regret", "Range", "Core-seconds", "Ratio to the release's"]
    return f"{markdown_table(headings, rows)}\n{setting(section)}"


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


def standard(name: str) -> str:
    scored = read_json(shipped_file(PROTOCOLS[name]), StandardReport, STANDARD_VERSION)
    if name == "standard":
        return standard_page.page(scored)
    return markdown_table(*standard_page.rows_of(scored))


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
    processor = peers["processor"].replace("(R)", "").removesuffix(" Processor")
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


_KINDS: dict[str, Callable[[str], str]] = {
    kind.__name__: kind
    for kind in (
        observation,
        observed_rules,
        first_prompt,
        actions,
        kinds,
        rules,
        recipe,
        ratios,
        rates,
        training_rates,
        against_release,
        scaling,
        saved_rows,
        judged_curves,
        standard,
        generalisation,
        setting,
        calibration,
        report,
        headline,
        by_seat,
    )
}


def regenerated(text: str) -> str:
    return _PLACE.sub(lambda place: place[1] + _KINDS[place[2]](place[3]) + place[4], text)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(regenerated(path.read_text(encoding="utf-8")), encoding="utf-8")
    for kind in KINDS:
        text = json.dumps(schema(kind), indent=2, ensure_ascii=False)
        (_SCHEMAS / f"{kind}.json").write_text(f"{text}\n", encoding="utf-8")

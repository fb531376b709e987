"""What the commands' tables share."""

import io
import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Column, Table
from rich.text import Text

from fox_agents.system.terminal import printable
from fox_envs import Rules
from fox_envs.catalog import LIST_KEY, load_rules, preset_names, starting_preset
from fox_envs.rule_sets import RuleSets
from fox_train.evaluation.intervals import Interval

# Names are folded to no less than this, to make room for figures.
_NARROWEST_NAME = 12
# No heading is broken to less than this.
_SHORT_HEADING = 8
_GAP = 2
_OF_EVERY_SPLIT = ("version", "game", LIST_KEY)


class _Fitted(Table):
    """Where it is too wide, headings are broken first and then names, but no figure."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        whole = self.__rich_measure__(console, options.update_width(sys.maxsize)).maximum
        if whole > options.max_width and fits(self, console):
            for column in self.columns:
                column.width = _narrowest(column) if column.justify == "right" else None
        return super().__rich_console__(console, options)


def fits(made: Table, console: Console) -> bool:
    """Whether it can be shown without breaking a figure."""
    return sum(_narrowest(column) + _GAP for column in made.columns) - _GAP <= console.width


def _narrowest(column: Column) -> int:
    heading = str(column.header)
    widest = max(map(len, [heading[:_SHORT_HEADING], *heading.split(), *map(str, column.cells)]))
    return widest if column.justify == "right" else min(widest, _NARROWEST_NAME)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> Table:
    """The first `names` columns are text, and the rest are figures."""
    made = _Fitted(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for number, heading in enumerate(headings):
        made.add_column(heading, justify="left" if number < names else "right", overflow="fold")
    for row in rows:
        made.add_row(*(Text(printable(cell)) for cell in row))
    return made


def print_paragraph(sentences: Iterable[str], console: Console) -> None:
    """After an empty line, and each on a line of its own. Nothing if there are none."""
    if lines := list(map(printable, sentences)):
        console.print("", *lines, sep="\n")


def as_text(printing: Callable[[Console], None]) -> str:
    """With plain rules, since the caller may print it in an encoding such as cp1252."""
    text = io.StringIO()
    # A notebook sets FORCE_COLOR, which would put control codes in the text.
    plain: dict[str, Any] = {"force_jupyter": False, "force_terminal": False, "color_system": None}
    printing(Console(file=text, width=200, markup=False, emoji=False, **plain))
    return text.getvalue().replace(box.SIMPLE_HEAD.head_row_horizontal, "-").rstrip()


def title(rules: RuleSets) -> str:
    """The rules as the user typed them, or else by the preset or the family that they come from."""
    typed = rules.typed
    if not rules.is_list:
        return printable(typed or _from_a_preset(rules.first))
    count = f"{len(rules):,} rule set" + "s" * (len(rules) > 1)
    if rules.split is None:
        return printable(f"{typed} ({count})" if typed else f"{count} of {rules.first.game}")
    own = {key: at for key, at in rules.to_dict().items() if key not in _OF_EVERY_SPLIT}
    name = typed or _with(str(rules.split), _changes(own, {}))
    # A file's name hides its split, and a run is judged on another split than it learnt.
    split = "" if str(rules.split) in name else f" of {rules.split}"
    return printable(f"{name} ({count}{split})")


def _from_a_preset(rules: Rules) -> str:
    """The one that they started from, or else the nearest."""
    starts = {rules.game: load_rules(game=rules.game)}
    for name in preset_names():
        if (preset := load_rules(name)).game == rules.game:
            starts[name] = preset
    changes = {name: _changes(rules.to_dict(), each.to_dict()) for name, each in starts.items()}
    start = starting_preset(rules) or min(changes, key=lambda name: len(changes[name]))
    return _with(start, changes[start])


def _changes(keys: Mapping[str, Any], start: Mapping[str, Any]) -> list[str]:
    return [
        f"{key}={str(value).lower()}" if isinstance(value, int) else f"its own {key}"
        for key, value in keys.items()
        if value != start.get(key)
    ]


def _with(name: str, changes: Sequence[str]) -> str:
    return f"{name} with {', '.join(changes)}" if changes else name


def span(interval: Interval) -> str:
    """Of a rate."""
    return f"{100 * interval[0]:.2f} to {interval[1]:.2%}"


def rounded_up(bound: float) -> str:
    return f"{math.ceil(1e4 * bound) / 1e4:.2%}"


def recall_label(name: str, perfect_recall: bool) -> str:
    return f"{name} (perfect recall)" if perfect_recall else name


def seat_headings(by_seat: Sequence[float]) -> list[str]:
    """None for a team."""
    return [f"seat {seat}" for seat in range(len(by_seat))] if len(by_seat) > 1 else []

"""What the commands' tables share."""

import io
import math
from collections.abc import Callable, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fox_agents.system.terminal import printable
from fox_envs.rule_sets import AnyRules, RuleSets


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> Table:
    """The first `names` columns are text, and the rest are figures."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, heading in enumerate(headings):
        made.add_column(heading, justify="left" if number < names else "right", overflow="fold")
    for row in rows:
        made.add_row(*(Text(printable(cell)) for cell in row))
    return made


def as_text(printing: Callable[[Console], None]) -> str:
    """With plain rules, since the caller may print it in an encoding such as cp1252."""
    text = io.StringIO()
    printing(Console(file=text, width=200, markup=False, emoji=False, force_jupyter=False))
    return text.getvalue().replace(box.SIMPLE_HEAD.head_row_horizontal, "-").rstrip()


def title(rules: AnyRules) -> str:
    if isinstance(rules, RuleSets):
        named = f"{rules.split}, " if rules.split else ""
        count = f"{len(rules):,} rule set" + "s" * (len(rules) > 1)
        return f"{named}{count} of {rules.game} (rules {rules.hash})"
    return f"{rules.game}, {rules.players} players (rules {rules.hash})"


def rounded_up(bound: float) -> str:
    return f"{math.ceil(1e4 * bound) / 1e4:.2%}"


def recall_label(name: str, perfect_recall: bool) -> str:
    return f"{name} (perfect recall)" if perfect_recall else name


def seat_headings(by_seat: Sequence[float]) -> list[str]:
    """None for a team."""
    return [f"seat {seat}" for seat in range(len(by_seat))] if len(by_seat) > 1 else []

"""Pieces of English for a game's story."""

from collections.abc import Iterable


def listed(parts: Iterable[object], last: str = "and") -> str:
    *others, final = map(str, parts)
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or f'{one}s'}"


def a_number(pips: int) -> str:
    """For what a die can show."""
    return f"an {pips}" if pips in (8, 11, 18) else f"a {pips}"

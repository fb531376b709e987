"""Pieces of English for a game's story."""

from collections.abc import Iterable

_UNITS = ((10**9, "G"), (10**6, "M"), (10**3, "k"), (1, ""))


def listed(parts: Iterable[object], last: str = "and") -> str:
    *others, final = map(str, parts)
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or f'{one}s'}"


def a_number(pips: int) -> str:
    """For what a die can show."""
    return f"an {pips}" if pips in (8, 11, 18) else f"a {pips}"


def briefly(count: int) -> str:
    """Such as 512, 16.4k or 2M."""
    rounded = float(f"{count:.3g}")
    size, unit = next(each for each in _UNITS if rounded >= each[0] or not each[1])
    return f"{rounded / size:g}{unit}"

"""Tables of decisions, as an array for each column."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Columns: TypeAlias = dict[str, NDArray[Any]]


def rows_of(columns: Mapping[str, NDArray[Any]], rows: Any) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def row_of(columns: Mapping[str, NDArray[Any]], row: int) -> dict[str, Any]:
    return {name: values[row] for name, values in columns.items()}


def joined(tables: Sequence[Columns]) -> Columns:
    """Those that have rows must have the same columns."""
    tables = [table for table in tables if len(table["game"])] or tables[:1]
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}

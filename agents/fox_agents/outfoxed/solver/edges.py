"""Chance moves between numbered nodes."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import compiled


class Edges(NamedTuple):
    """Node `n` has the entries from `starts[n]` up to `starts[n + 1]`."""

    starts: Ints
    targets: Ints
    chances: Floats

    @classmethod
    def of(cls, nodes: int, parts: Sequence[tuple[Ints, Ints, Floats]]) -> Self:
        """From runs of sources, targets and chances. A node's edges keep their order."""
        nothing = np.zeros(0, np.int32)
        sources, targets, chances = (
            np.concatenate([nothing, *(part[column] for part in parts)]) for column in range(3)
        )
        order = np.argsort(sources, kind="stable")
        starts = np.searchsorted(sources[order], np.arange(nodes + 1))
        return cls(starts, targets[order].astype(np.int32), chances[order].astype(np.float64))


@compiled
def larger(first: Any, second: Any) -> Any:
    return first if first > second else second


@compiled
def has_edges(edges: Edges, node: int) -> bool:
    return bool(edges.starts[node + 1] > edges.starts[node])


@compiled
def write_mean(edges: Edges, node: int, table: Floats, out: Floats, first: int = 0) -> None:
    """The mean of the rows of `table` that a node leads to, from the column `first` on."""
    for column in range(len(out)):
        out[column] = 0
    for edge in range(edges.starts[node], edges.starts[node + 1]):
        chance, row = np.float32(edges.chances[edge]), table[edges.targets[edge], first:]
        for column in range(len(out)):
            out[column] += chance * row[column]


@compiled
def mean(edges: Edges, node: int, table: Floats, column: int) -> float:
    """One column of that, in double precision."""
    total = 0.0
    for edge in range(np.uint64(edges.starts[node]), np.uint64(edges.starts[node + 1])):
        total += edges.chances[edge] * table[np.uint32(edges.targets[edge]), np.uint64(column)]
    return total

"""Chance moves between numbered nodes."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fox_envs.arrays import Floats, Ints
from fox_envs.engine.compiler import compiled, kernel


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

    def means(self, nodes: Ints, table: Floats, columns: Ints) -> Floats:
        """For each node and each of its columns, the mean of `table[target, column]`."""
        out = np.zeros(columns.shape)
        _add_means(self, nodes, table, np.ascontiguousarray(columns, np.int64), out)
        return out


@compiled
def has_edges(edges: Edges, node: int) -> bool:
    return bool(edges.starts[node + 1] > edges.starts[node])


@compiled
def write_mean(edges: Edges, node: int, table: Floats, out: Floats) -> None:
    """The mean of the rows of `table` that a node leads to."""
    for column in range(len(out)):
        out[column] = 0
    for edge in range(edges.starts[node], edges.starts[node + 1]):
        chance, row = np.float32(edges.chances[edge]), table[edges.targets[edge]]
        for column in range(len(out)):
            out[column] += chance * row[column]


@kernel
def _add_means(edges: Edges, nodes: Ints, table: Floats, columns: Ints, out: Floats) -> None:
    for row in range(len(nodes)):
        for edge in range(edges.starts[nodes[row]], edges.starts[nodes[row] + 1]):
            for entry in range(columns.shape[1]):
                value = table[edges.targets[edge], columns[row, entry]]
                out[row, entry] += edges.chances[edge] * value

"""Merging the knowledge nodes from which the same things can happen with the same chances."""

import itertools
from collections.abc import Sequence

import numpy as np

from fox_agents.outfoxed.solver.edges import Edges
from fox_agents.outfoxed.solver.knowledge import Knowledge
from fox_envs.arrays import Ints

# Sums of chances that differ only by their order must count as equal.
_DECIMALS = 13


def merged(layers: Sequence[Knowledge]) -> list[Knowledge]:
    """Layers with one node for each class. The opening position stays the first node."""
    result = []
    later: Ints = np.zeros(0, np.int64)
    for layer in reversed(layers):
        classes = _classes(layer, later)
        members = np.unique(classes, return_index=True)[1]
        edges = _joined(layer.cards, members, classes), _joined(layer.clues, members, later)
        result.append(Knowledge(layer.guess[members], layer.down[members], *edges))
        later = classes
    return result[::-1]


def _classes(layer: Knowledge, later: Ints) -> Ints:
    """Each node's class, given those of the next layer. The most cards face down come first."""
    classes, count = np.zeros(len(layer.guess), np.int64), 0
    # A reveal leads to fewer face-down cards, whose classes are known by then.
    for down in np.unique(layer.down):
        nodes = np.flatnonzero(layer.down == down)
        cards, clues = _joined(layer.cards, nodes, classes), _joined(layer.clues, nodes, later)
        futures = zip(layer.guess[nodes].tolist(), _rows(cards), _rows(clues), strict=True)
        numbers: dict[object, int] = {}
        classes[nodes] = [
            count + numbers.setdefault(each if each[0] < 1 else "won", len(numbers))
            for each in futures
        ]
        count += len(numbers)
    return count - 1 - classes


def _joined(edges: Edges, nodes: Ints, classes: Ints) -> Edges:
    """The edges of these nodes, one for each class that they lead to."""
    lengths = np.diff(edges.starts)[nodes]
    sources = np.repeat(np.arange(len(nodes)), lengths)
    chosen = np.arange(len(sources)) + (edges.starts[nodes + 1] - lengths.cumsum())[sources]
    width = max(len(classes), 1)
    pairs, which = np.unique(sources * width + classes[edges.targets[chosen]], return_inverse=True)
    chances = np.bincount(which, edges.chances[chosen]).astype(np.float64)
    return Edges.of(len(nodes), [(pairs // width, pairs % width, chances)])


def _rows(edges: Edges) -> list[bytes]:
    packed = np.column_stack([edges.targets, edges.chances.round(_DECIMALS)])
    data, cuts = packed.tobytes(), (edges.starts * 2 * packed.itemsize).tolist()
    return [data[start:end] for start, end in itertools.pairwise(cuts)]

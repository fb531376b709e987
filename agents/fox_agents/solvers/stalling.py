"""Where stalling costs nothing, it is as good as any move, yet a player who keeps to it never wins.

Best moves that can also bring the ending nearer do win what their values promise.
"""

import numpy as np

from fox_agents.solvers.graph import OPENING, Graph
from fox_agents.value_policy import TIE
from fox_envs.arrays import Bools, Floats


def moves_to_an_ending(graph: Graph, seat: int, values: Floats, chooses: Bools) -> Floats:
    """The fewest, with any luck, if the seat takes only best moves. From the opening on."""
    by_node = np.append(graph.wins(seat)[:OPENING], values)
    by_move = np.bincount(graph.moves, graph.chances * by_node[graph.targets])
    is_best = by_move >= by_node[graph.nodes] - TIE
    is_taken = np.where(chooses[graph.nodes - OPENING], is_best, graph.shares > 0)[graph.moves]
    sources, targets = graph.nodes[graph.moves[is_taken]], graph.targets[is_taken]
    distances, distance = np.where(np.arange(graph.size) < OPENING, 0, np.inf), 0
    while len(reached := sources[(distances[targets] == distance) & np.isinf(distances[sources])]):
        distance += 1
        distances[reached] = distance
    return distances[OPENING:].astype(np.float32)

"""From the graph of a game's positions to sparse tables.

A state is a decision of the agent's, the start of an opponent's turn, or an ending. The nodes
between those are multiplied out. Without the turns' starts, each row would hold every way in which
all the opponents' dice can fall.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from fox_agents.mdp.numbering import NO_STATE, Numbering
from fox_agents.mdp.table import MDP, WAIT, Sparse
from fox_agents.solvers.generic import MOST_POSITIONS, Solver, refuse_memories, whole_graph
from fox_agents.solvers.graph import OPENING, Graph
from fox_agents.solvers.resources import OnProgress, TooLargeError, require_memory
from fox_envs import States
from fox_envs.arrays import Bools, Floats, Ints

_FIRST_POSITION = OPENING + 1
# A chance and a column, in up to three copies while they are summed and sorted by action.
_BYTES_AN_ENTRY = 36


def require_small(solver: Solver[Any]) -> None:
    count = solver.count_positions()
    if count is not None and count > MOST_POSITIONS:
        figure = f"{count:,.0f}" if count < 1e12 else f"{float(count):.1e}"
        raise TooLargeError(
            f"these rules have about {figure} positions, and as_mdp lists up to {MOST_POSITIONS:,}"
        )


def build(solver: Solver[Any], report: OnProgress) -> MDP:
    refuse_memories(task := solver.task)
    require_small(solver)
    merge = solver.merge()
    graph = whole_graph(task, report, MOST_POSITIONS, merge=merge, chance_nodes=True)
    chain = _Chain(graph)
    seats = range(task.seats)
    own, waiting = map(np.array, zip(*map(chain.stops, seats), strict=True))

    seat_of, node_of = np.nonzero(own | waiting)
    lost, won, size = len(node_of), len(node_of) + 1, len(node_of) + 2
    states = np.full(own.shape, NO_STATE)
    states[seat_of, node_of] = np.arange(len(node_of))
    states[:, :OPENING] = [np.where(graph.wins(seat)[:OPENING], won, lost) for seat in seats]

    start, parts = np.zeros(size), []
    for seat in seats:
        report("Making the tables", seat / len(seats))
        start += chain.fold(chain.steps[[OPENING]], states[seat], size).toarray()[0] / len(seats)
        moves, waits = np.flatnonzero(own[seat, graph.nodes]), np.flatnonzero(waiting[seat])
        rows = vstack([chain.moves[moves], chain.steps[waits]], format="csr")
        sources = states[seat, np.append(graph.nodes[moves], waits)]
        actions = np.append(graph.actions[moves], np.full(len(waits), WAIT))
        parts.append((sources, actions, chain.fold(rows, states[seat], size)))
    transitions = [_of_action(action, parts, size) for action in range(graph.game.action_count)]

    positions = States.of_records(task.game, chain.positions.records)
    positions = positions[node_of - _FIRST_POSITION]
    return MDP(
        transitions,
        start,
        positions,
        seat_of if task.others else positions.players,
        np.append(waiting[seat_of, node_of], [False, False]),
        Numbering(merge, graph.numbers, states),
    )


class _Chain:
    """The graph as matrices, whose columns are nodes."""

    def __init__(self, graph: Graph) -> None:
        self._graph, count = graph, len(graph.nodes)
        self.positions = States.of_records(graph.game, graph.positions())
        #: By move.
        self.moves = _sparse(graph.chances, graph.moves, graph.targets, (count, graph.size))
        taken = _sparse(graph.shares, graph.nodes, np.arange(count), (graph.size, count))
        #: By node, if chance or the opponent moves there.
        self.steps = taken @ self.moves

    def stops(self, seat: int) -> tuple[Bools, Bools]:
        """By node: whether the seat decides there, and whether it waits."""
        graph, nobody = self._graph, np.full(_FIRST_POSITION, -1)
        players = np.append(nobody, self.positions.players)
        own = np.append(nobody >= 0, ~self.positions.is_chance)
        waiting = np.zeros(graph.size, np.bool_)
        if not graph.game.cooperative:
            own &= players == seat
            passes = players[graph.nodes[graph.moves]] != players[graph.targets]
            waiting[graph.targets[passes]] = True
            waiting &= (players >= 0) & (players != seat)

        # If the opening's own chance can end the game, that needs a step to be rewarded in.
        ends_or_not = np.where(own | waiting, 0, NO_STATE)
        ends_or_not[:OPENING] = 1
        waiting[_FIRST_POSITION] |= self.fold(self.steps[[OPENING]], ends_or_not, 2)[0, 1] > 0
        return own, waiting

    def fold(self, rows: Sparse, states: Ints, size: int) -> Sparse:
        """Follow each row's chances over nodes until they all rest on states."""
        stops, between = np.flatnonzero(states != NO_STATE), np.flatnonzero(states == NO_STATE)
        arrive = _sparse(np.ones(len(stops)), stops, states[stops], (len(states), size))
        go_on = _sparse(np.ones(len(between)), between, between, self.steps.shape) @ self.steps
        arrived = csr_array((rows.shape[0], size))
        while rows.nnz:
            arrived += rows @ arrive
            entries = arrived.nnz + int(np.diff(go_on.indptr)[rows.indices].sum())
            require_memory(_BYTES_AN_ENTRY * entries, f"a table of {entries:,} transitions")
            rows = rows @ go_on
        return arrived


def _of_action(action: int, parts: list[tuple[Ints, Ints, Sparse]], size: int) -> Sparse:
    """One action's matrix, from rows that each have a state and an action."""
    matrix = csr_array((size, size))
    for sources, actions, rows in parts:
        chosen = np.flatnonzero(actions == action)
        picks = _sparse(np.ones(len(chosen)), sources[chosen], chosen, (size, len(actions)))
        matrix += picks @ rows
    matrix.sort_indices()
    return matrix


def _sparse(values: Floats, rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    return csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape)

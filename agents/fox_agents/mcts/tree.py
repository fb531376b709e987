"""A PUCT tree over the engine's hooks. Every mover seeks its own win, and chance is sampled."""

import math

import numpy as np

from fox_envs.arrays import Floats, Ints, Masks, Records
from fox_envs.engine import hooks
from fox_envs.engine.bits import has
from fox_envs.engine.chance import Purpose, below, game_key, scramble, uniform
from fox_envs.engine.compiler import compiled
from fox_envs.engine.records import (
    NONE,
    Ending,
    Float64,
    GameState,
    GameTables,
    Int32,
    Int64,
    Key,
    Record,
)

_EXPLORATION = 1.0
# Unrelated irrational numbers, one for each draw that follows an action.
_STRIDES = tuple(math.sqrt(n) % 1 for n in (13, 2, 7, 19, 29, 11))


class Node(Record):
    """A position with a player to move."""

    luck: Key  # a digest of the chance outcomes between its parent and it
    sibling: Int32  # the next node that the same action can lead to
    parent: Int32
    player: Int32
    visits: Int32
    wins: Float64
    first_branch: Int64
    end_branch: Int64
    taken: Int64  # by the simulation in progress


class Branch(Record):
    """A legal action at a node."""

    action: Int32
    child: Int32
    visits: Int32
    wins: Float64
    prior: Float64


@compiled
def descend(
    tables: GameTables,
    state: GameState,
    seed: np.uint64,
    nodes: Records,
    size: int,
    branches: Records,
    mask: Masks,
    odds: Floats | None,
) -> tuple[int, int, np.uint64]:
    """Play from the root to an ending or a new node.

    Given room for the `odds` of chance, it spreads the outcomes evenly instead of dealing them.
    Returns the last node that chose, the number of nodes afterwards, and the dealer's key.
    """
    last, key = 0, seed
    while True:
        node = nodes[last]
        node.taken = _select(node, branches)
        branch = branches[node.taken]
        if odds is not None:
            luck = _play_evenly(tables, state, branch, key, odds)
            key = scramble(key + luck)
        else:
            if last == 0:
                # A dealer of our own. Every action's n-th try meets the same one, to be fair.
                key = game_key(seed, branch.visits)
            luck = play_on(tables, state, branch.action, key)
        if hooks.is_over(state):
            return last, size, key
        child = branch.child
        while child != NONE and nodes[child].luck != luck:
            child = nodes[child].sibling
        if child == NONE:
            first = nodes[size - 1].end_branch
            open_node(tables, state, key, nodes[size], last, branches, first, mask)
            nodes[size].luck, nodes[size].sibling, branch.child = luck, branch.child, size
            return last, size + 1, key
        last = child


@compiled
def back_up(nodes: Records, branches: Records, last: int, chances: Floats, totals: Floats) -> None:
    """Credit the way from the root with these win chances, by seat.

    `totals` adds them up for each action of the root, by [action, place from its mover].
    """
    if last != NONE:
        action, mover = branches[nodes[0].taken].action, nodes[0].player
        for place in range(len(chances)):
            totals[action, place] += chances[(mover + place) % len(chances)]
    while last != NONE:
        node = nodes[last]
        node.visits += 1
        node.wins += chances[node.player]
        branches[node.taken].visits += 1
        branches[node.taken].wins += chances[node.player]
        last = node.parent


@compiled
def write_winners(state: GameState, chances: Floats) -> None:
    for seat in range(len(chances)):
        chances[seat] = state.ending == Ending.WIN and has(state.winners, seat)


@compiled
def conclude(root: Node, branches: Records, visits: Ints) -> int:
    """Write the root's visits by action, and return the best action."""
    best = branches[0]
    for branch in branches[: root.end_branch]:
        visits[branch.action] = branch.visits
        if (branch.visits, branch.wins) > (best.visits, best.wins):
            best = branch
    return best.action  # type: ignore[no-any-return]


@compiled
def play_on(tables: GameTables, state: GameState, action: int, key: np.uint64) -> np.uint64:
    """Take an action and deal the chance that follows, whose digest is returned."""
    hooks.take_action(tables, state, action)
    luck = np.uint64(0)
    while not hooks.is_over(state) and hooks.awaits_chance(tables, state):
        outcome = hooks.deal(tables, state, key)
        hooks.apply_chance(tables, state, outcome)
        luck = scramble(luck + np.uint64(outcome + 1))
    return luck


@compiled
def _play_evenly(
    tables: GameTables, state: GameState, branch: Branch, key: np.uint64, odds: Floats
) -> np.uint64:
    """As `play_on`, but a branch's tries meet each outcome about as often as its odds say.

    Each draw steps round the unit interval from a random start, which all of a node's branches
    share. So one try is as fair as a throw, and the mean of a few is much less noisy.
    """
    hooks.take_action(tables, state, branch.action)
    luck, draw = np.uint64(0), 0
    while not hooks.is_over(state) and hooks.awaits_chance(tables, state):
        odds[:] = 0.0
        hooks.write_chances(tables, state, odds)
        left = (uniform(key, 0, draw) + branch.visits * _STRIDES[draw % len(_STRIDES)]) % 1.0
        outcome = 0
        for each in range(len(odds)):
            if odds[each] > 0 and left >= 0:
                outcome, left = each, left - odds[each]
        hooks.apply_chance(tables, state, outcome)
        luck, draw = scramble(luck + np.uint64(outcome + 1)), draw + 1
    return luck


@compiled
def open_node(
    tables: GameTables,
    state: GameState,
    key: np.uint64,
    node: Node,
    parent: int,
    branches: Records,
    first: int,
    mask: Masks,
) -> None:
    """Make a node for a position. The caller gives its branches their priors.

    They are shuffled, because of branches that tie the first is taken.
    """
    node.parent, node.player, node.visits, node.wins = parent, state.player, 0, 0
    hooks.write_mask(tables, state, mask)
    end = first
    for action in range(len(mask)):
        if mask[action]:
            branch = branches[end]
            branch.action, branch.child, branch.visits, branch.wins = action, NONE, 0, 0
            other = branches[first + below(key, Purpose.POLICY.value, action, end - first + 1)]
            branch.action, other.action = other.action, action
            end += 1
    node.first_branch, node.end_branch = first, end


@compiled
def _select(node: Node, branches: Records) -> int:
    # The node's own win rate counts as one visit to every branch.
    usual, urge = (node.wins + 0.5) / (node.visits + 1), _EXPLORATION * math.sqrt(node.visits + 1)
    best, best_score = 0, -1.0
    for number in range(node.first_branch, node.end_branch):
        branch = branches[number]
        score = (branch.wins + usual + urge * branch.prior) / (branch.visits + 1)
        if score > best_score:
            best, best_score = number, score
    return best

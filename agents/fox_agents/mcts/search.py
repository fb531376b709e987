"""Searching one position after another, with the game's baseline playing out."""

from fox_agents.mcts.tree import Node, back_up, conclude, descend, open_node, play_on, write_winners
from fox_envs.arrays import Floats, Ints, Masks, Records
from fox_envs.engine import hooks
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.engine.records import NONE, GameState, GameTables

# A playout that lasts longer counts as not won.
_LONGEST_PLAYOUT = 2000
# The baseline's action gets this much of the prior, and all the legal actions share the rest.
_TRUST = 0.5


@kernel
def search(
    tables_array: Records,
    states: Records,
    seeds: Ints,
    nodes: Records,
    branches: Records,
    scratch: Records,
    mask: Masks,
    chances: Floats,
    visits: Ints,
    totals: Floats,
    actions: Ints,
) -> None:
    tables, root, state = tables_array[0], nodes[0], scratch[0]
    for row in range(len(states)):
        open_node(tables, states[row], seeds[row], root, NONE, branches, 0, mask)
        _favour_baseline(tables, states[row], root, branches)
        size = 1
        for _ in range(len(nodes) - 1 if root.end_branch > 1 else 0):
            scratch[0] = states[row]
            last, size, key = descend(tables, state, seeds[row], nodes, size, branches, mask, None)
            if not hooks.is_over(state):
                _favour_baseline(tables, state, nodes[size - 1], branches)
            for _ in range(_LONGEST_PLAYOUT):
                if hooks.is_over(state):
                    break
                play_on(tables, state, hooks.baseline_action(tables, state), key)
            write_winners(state, chances)
            back_up(nodes, branches, last, chances, totals[row])
        actions[row] = conclude(root, branches, visits[row])


@compiled
def _favour_baseline(tables: GameTables, state: GameState, node: Node, branches: Records) -> None:
    """Its action becomes a new node's first branch, with the highest prior."""
    own = branches[node.first_branch : node.end_branch]
    suggested = hooks.baseline_action(tables, state)
    for branch in own:
        if branch.action == suggested:
            branch.action, own[0].action = own[0].action, suggested
        branch.prior = (1 - _TRUST) / len(own)
    own[0].prior += _TRUST

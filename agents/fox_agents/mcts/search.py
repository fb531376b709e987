"""Searching one position after another, with the game's baseline playing out."""

from fox_agents.mcts.tree import back_up, conclude, descend, open_node, play_on, write_winners
from fox_envs.arrays import Floats, Ints, Masks, Records
from fox_envs.engine import hooks
from fox_envs.engine.compiler import kernel
from fox_envs.engine.records import NONE

# A playout that lasts longer counts as not won.
_LONGEST_PLAYOUT = 2000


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
        open_node(tables, states[row], root, NONE, branches, 0, mask)
        size = 1
        for _ in range(len(nodes) - 1 if root.end_branch > 1 else 0):
            scratch[0] = states[row]
            last, size, key = descend(tables, state, seeds[row], nodes, size, branches, mask, None)
            for _ in range(_LONGEST_PLAYOUT):
                if hooks.is_over(state):
                    break
                play_on(tables, state, hooks.baseline_action(tables, state), key)
            write_winners(state, chances)
            back_up(nodes, branches, last, chances, totals[row])
        actions[row] = conclude(root, branches, visits[row])

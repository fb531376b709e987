"""Playing as an environment lets a learner without masks play: an illegal action is replaced."""

import numpy as np

from fox_envs import Decisions
from fox_envs.arrays import Ints, Records
from fox_envs.engine import hooks
from fox_envs.engine.actions import many_actions
from fox_envs.engine.compiler import kernel
from fox_envs.errors import IllegalActionError


def with_substitutes(actions: Ints, decisions: Decisions) -> Ints:
    """Each row's action, or if that is illegal, what an environment would play in its place."""
    game, played = decisions.game, many_actions(actions, len(decisions))
    if ((played < 0) | (played >= game.action_count)).any():
        raise IllegalActionError(f"actions should be from 0 to {game.action_count - 1}")
    _substitute.of(type(game))(game.tables, np.ascontiguousarray(decisions.records), played)
    return played


@kernel
def _substitute(tables: Records, states: Records, actions: Ints) -> None:
    for row in range(len(states)):
        if not hooks.is_legal(tables[0], states[row], actions[row]):
            actions[row] = hooks.harmless_action(tables[0], states[row])

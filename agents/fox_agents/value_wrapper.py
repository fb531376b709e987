"""A Gymnasium vector wrapper that gives the win chance after each action."""

from typing import Any, TypeAlias

import numpy as np
from gymnasium.vector import VectorActionWrapper, VectorEnv, VectorWrapper

from fox_agents.labelling import Labeller
from fox_agents.value_policy import ValuePolicy
from fox_envs import FoxError, States
from fox_envs.adapters.vector_env import FoxVectorEnv
from fox_envs.arrays import Bools, Floats, Ints, Records
from fox_envs.engine import hooks
from fox_envs.engine.actions import many_actions
from fox_envs.engine.compiler import kernel
from fox_envs.settings.validation import checked_flag

_Groups: TypeAlias = list[tuple[Ints | slice, States]]


class AddActionValues(VectorWrapper):
    """Adds `info["action_values"]`: the win chance after each action, or NaN where it is illegal.

    They come from `policy`. By default that is perfect play against the environment's opponent,
    solved now if that takes a few minutes at most, with a bar if `progress` is set; otherwise it
    is the game's estimator. `info["exact_values"]` says which.

    With `pay_advantage`, the reward is instead the value of the move played less that of the best.
    An illegal action is valued as a lost game, whatever is played in its place.
    """

    def __init__(
        self,
        env: VectorEnv,
        policy: ValuePolicy | None = None,
        *,
        pay_advantage: bool = False,
        progress: bool = False,
    ) -> None:
        games = getattr(env, "unwrapped", env)
        if not isinstance(games, FoxVectorEnv):
            raise FoxError(
                "AddActionValues wraps what gymnasium.make_vec gives for a fox-envs game "
                f"in its default vectorization_mode, not {type(games).__name__}"
            )
        _refuse_changed_actions(env)
        super().__init__(env)
        self._games, self._pays_advantage = games, checked_flag("pay_advantage", pay_advantage)
        self._labeller = Labeller(games.task, policy, progress)
        #: Where the values come from; in a list, those of its first rule set.
        self.policy = self._labeller.first.values
        #: The positions that were last shown, and their values.
        self._shown: tuple[list[object], Floats] | None = None

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        # Read first, since Gymnasium's wrappers may take it out of the options.
        mask = (options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_))
        observations, infos = self.env.reset(seed=seed, options=options)
        chosen = np.asarray(mask)
        infos = self._with_values(infos, chosen)
        infos["action_values"][~chosen] = np.nan
        return observations, infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        advantages = self._advantages(actions) if self._pays_advantage else None
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        if advantages is not None:
            rewards = advantages
        infos = self._with_values(infos, np.ones(self.num_envs, np.bool_))
        return observations, rewards, terminated, truncated, infos

    def _advantages(self, actions: Any) -> Floats:
        groups, actions = [*self._games.states_by_rules()], many_actions(actions, self.num_envs)
        if self._shown is not None and self._shown[0] == _positions(groups):
            values = self._shown[1]
        else:  # `set_state`, or a reset that went round this wrapper
            values, _ = self._values(groups)
        advantages, playing = np.zeros(self.num_envs), self._games.in_progress
        for rows, states in groups:
            own, write = advantages[rows], _write_advantages.of(type(states.game))
            write(
                states.game.tables, states.records, values[rows], actions[rows], playing[rows], own
            )
            advantages[rows] = own
        return advantages

    def _values(self, groups: _Groups) -> tuple[Floats, Bools]:
        if len(groups) == 1:
            values, is_exact = self._labeller(groups[0][1])
            return values, np.full(self.num_envs, is_exact)
        values = np.empty((self.num_envs, groups[0][1].game.action_count))
        exact = np.empty(self.num_envs, np.bool_)
        for rows, states in groups:
            values[rows], exact[rows] = self._labeller(states)
        return values, exact

    def _with_values(self, infos: dict[str, Any], present: Bools) -> dict[str, Any]:
        if not isinstance(infos, dict):
            raise FoxError("AddActionValues needs info as a dict; put DictInfoToList outside it")
        values, exact = self._values(groups := [*self._games.states_by_rules()])
        if self._pays_advantage:
            self._shown = _positions(groups), values.copy()
        return infos | {
            "action_values": values,
            "_action_values": present.copy(),
            "exact_values": present & exact,
            "_exact_values": present.copy(),
        }


def _positions(groups: _Groups) -> list[object]:
    return [(states.rules, states.records.tobytes()) for rows, states in groups]


def _refuse_changed_actions(env: VectorEnv) -> None:
    while isinstance(env, VectorWrapper):
        if isinstance(env, VectorActionWrapper):
            raise FoxError(
                f"AddActionValues needs the game's actions; put {type(env).__name__} outside it"
            )
        env = env.env


@kernel
def _write_advantages(
    tables: Records, states: Records, values: Floats, actions: Ints, playing: Bools, out: Floats
) -> None:
    for row in range(len(states)):
        action, chances = actions[row], values[row]
        # The environment is about to refuse an action outside the space.
        if not playing[row] or action < 0 or action >= len(chances):
            continue
        best, lost = -np.inf, 0.0
        for chance in chances:
            best, lost = chance if chance > best else best, chance if chance < lost else lost
        is_legal = hooks.is_legal(tables[0], states[row], action)
        out[row] = (chances[action] if is_legal else lost) - best

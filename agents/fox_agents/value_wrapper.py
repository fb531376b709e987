"""A Gymnasium vector wrapper that gives the win chance after each action."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorActionWrapper, VectorEnv, VectorWrapper

from fox_agents.kits import best_values, kit_for
from fox_agents.labelling import action_values_of, checked_value_policy, is_exact_under
from fox_agents.system.terminal import reporting
from fox_agents.value_policy import ValuePolicy
from fox_envs import FoxError
from fox_envs.adapters.vector_env import FoxVectorEnv
from fox_envs.arrays import Bools, Floats, Ints, Records
from fox_envs.engine import hooks
from fox_envs.engine.actions import many_actions
from fox_envs.engine.compiler import kernel


class AddActionValues(VectorWrapper):
    """Adds `info["action_values"]`: the win chance after each action, or NaN where it is illegal.

    They come from `policy`. By default that is perfect play against the environment's opponent,
    solved now if that takes a few minutes at most, with a bar if `progress` is set; otherwise it
    is the game's estimator. `info["exact_values"]` says which.

    With `pay_advantage`, the reward is instead the value of the move played less that of the best.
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
        if policy is None:
            rules, opponent = games.rules, games.opponent
            with reporting(progress) as report:
                solved = kit_for(rules).solver.within_reach(rules, opponent, report)
            policy = best_values(rules, opponent, solved).values
        #: Where the values come from.
        self.policy = checked_value_policy(policy, games.rules)
        self._games, self._pays_advantage = games, pay_advantage
        self._is_exact = is_exact_under(self.policy, games.rules)
        #: The positions that were last shown, and their values.
        self._shown: tuple[bytes, Floats] | None = None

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
        states, actions = self._games.get_states(), many_actions(actions, self.num_envs)
        if self._shown is not None and self._shown[0] == states.records.tobytes():
            values = self._shown[1]
        else:  # `set_state`, or a reset that went round this wrapper
            values = action_values_of(self.policy, states)
        advantages, playing = np.zeros(self.num_envs), self._games.in_progress
        write = _write_advantages.of(type(states.game))
        write(states.game.tables, states.records, values, actions, playing, advantages)
        return advantages

    def _with_values(self, infos: dict[str, Any], present: Bools) -> dict[str, Any]:
        if not isinstance(infos, dict):
            raise FoxError("AddActionValues needs info as a dict; put DictInfoToList outside it")
        states = self._games.get_states()
        values = action_values_of(self.policy, states)
        if self._pays_advantage:
            self._shown = states.records.tobytes(), values.copy()
        return infos | {
            "action_values": values,
            "_action_values": present.copy(),
            "exact_values": present & self._is_exact,
            "_exact_values": present.copy(),
        }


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
        if not hooks.is_legal(tables[0], states[row], action):
            action = hooks.harmless_action(tables[0], states[row])
        best = chances[action]
        for other in range(len(chances)):
            best = chances[other] if chances[other] > best else best
        out[row] = chances[action] - best

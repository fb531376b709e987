"""A Gymnasium wrapper that pays each move of one game its advantage."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np

from fox_agents.labelling import Labeller
from fox_agents.value_policy import ValuePolicy
from fox_envs import FoxError, States
from fox_envs.adapters.text_env import FoxTextEnv
from fox_envs.settings.validation import checked_flag


class PayAdvantage(gymnasium.Wrapper[str, Any, str, Any], gymnasium.utils.RecordConstructorArgs):
    """A text environment that pays the win chance after a move, less that after the best one.

    An unreadable reply is valued as a lost game, so no move pays less. The values are those of
    `AddActionValues`, and `info["exact_values"]` says whether they are exact.
    """

    def __init__(
        self,
        env: gymnasium.Env[str, str],
        policy: ValuePolicy | None = None,
        *,
        progress: bool = False,
    ) -> None:
        game = getattr(env, "unwrapped", env)
        if not isinstance(game, FoxTextEnv):
            raise FoxError(
                f"PayAdvantage wraps a text environment, not {type(game).__name__}; "
                "a vector environment has AddActionValues(pay_advantage=True)"
            )
        if game.withholds_the_past:
            raise FoxError(
                "the values recall every answer, and from memory only the whole story tells "
                "the reader as much; leave out events"
            )
        progress = checked_flag("progress", progress)
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, policy=policy, progress=progress, _disable_deepcopy=True
        )
        super().__init__(env)
        self._game, self._labeller = game, Labeller(game.task, policy, progress)

    def step(self, action: str | None) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        (values,), is_exact = self._labeller(States.of([self._game.get_state()]))
        observation, _, terminated, truncated, info = self.env.step(action)
        advantage = 0.0  # for a step that only resets
        if info["action"] >= 0:
            advantage = values[info["action"]] - np.nanmax(values)
        elif info["unreadable_replies"]:
            advantage = np.nanmin(values, initial=0) - np.nanmax(values)
        info = info | {"exact_values": is_exact}
        return observation, float(advantage), terminated, truncated, info

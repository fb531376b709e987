"""The Gymnasium environment whose observations and actions are text."""

import string
from typing import Any, NoReturn

import numpy as np
from gymnasium import spaces
from gymnasium.error import CustomSpaceError
from gymnasium.vector.utils import create_shared_memory

from fox_envs.adapters.gym_env import FoxEnv
from fox_envs.arrays import Masks, Observations
from fox_envs.errors import FoxError, IllegalActionError
from fox_envs.rule_sets import AnyRulesLike, members_of
from fox_envs.settings.validation import checked_number
from fox_envs.state import State
from fox_envs.text.move_names import numbered_moves
from fox_envs.text.prompt import MAX_CHARACTERS, characters, prompt
from fox_envs.text.replies import move_in

Step = tuple[Any, float, bool, bool, dict[str, Any]]

_UNSEEN: Observations = np.zeros((1, 0), np.float32)


class _Replies(spaces.Text):
    """Any text is a reply. Only its samples are short and plain."""

    def __init__(self) -> None:
        super().__init__(80, min_length=0, charset=string.ascii_letters + string.digits + " ")

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class _Prompts(spaces.Text):
    pass


@create_shared_memory.register(_Prompts)
def _refuse_sharing(space: _Prompts, n: int = 1, ctx: Any = None) -> NoReturn:
    """Gymnasium reads shared text only once, before any is written. This error has its advice."""
    raise CustomSpaceError("prompts cannot be shared")


class FoxTextEnv(FoxEnv):
    """An observation is a whole prompt, and an action is a reply to it.

    An unreadable reply plays nothing and is asked for again `retries` times; the next one forfeits.
    A prompt holds the last `events` of the story, or all. Other arguments are those of `FoxEnv`.
    """

    def __init__(
        self,
        rules: AnyRulesLike | None = None,
        *,
        retries: int = 1,
        events: int | None = None,
        **arguments: Any,
    ) -> None:
        if unfit := arguments.keys() & {"illegal", "numeric_infos"}:
            raise FoxError(f"a text environment takes no {min(unfit)}")
        super().__init__(rules, **arguments)
        self._retries = checked_number("retries", retries, lowest=0)
        self._events = None if events is None else checked_number("events", events, lowest=0)
        self._batch.keep_stories()
        self._unread, self._has_forfeited = 0, False
        charset = characters(members_of(self.rules))
        self.observation_space: Any = _Prompts(MAX_CHARACTERS, charset=charset)
        self.action_space = _Replies()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._unread, self._has_forfeited = 0, False
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        if not isinstance(action, str):
            raise IllegalActionError(f"a reply is text, not a {type(action).__name__}")
        state = self.get_state()
        if state.is_over or self._has_forfeited:
            return super().step(0)  # which asks for a reset
        if (move := move_in(state, action)) is not None:
            self._unread = 0
            step = super().step(move)
            step[-1]["action"] = move
            return step
        self._unread += 1
        observation, _, _, _, info = self._result(_UNSEEN, self.action_masks()[None])
        if self._unread <= self._retries:
            return observation, 0.0, False, False, info
        self._has_forfeited = True
        self._batch.give_up(self._batch.all_rows)
        return observation, -1.0, True, False, info | {"outcome": "forfeit", "is_success": False}

    def set_state(self, state: State) -> Any:
        """The story starts again there."""
        super().set_state(state)
        self._unread, self._has_forfeited = 0, False
        return self._prompt(state, state.player)

    def _result(self, observations: Observations, masks: Masks) -> Step:
        _, reward, terminated, truncated, info = super()._result(observations, masks)
        state = self.get_state()
        del info["illegal_action"]
        info |= {"moves": tuple(name for _, name in numbered_moves(state).values()), "action": -1}
        return self._prompt(state, info["seat"]), reward, terminated, truncated, info

    def _prompt(self, state: State, seat: int) -> str:
        assert self._batch.stories is not None
        story = self._batch.stories.by_row[0].events
        return prompt(state, seat, story, self._events, again=self._unread > 0)

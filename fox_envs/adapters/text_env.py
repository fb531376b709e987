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
from fox_envs.rule_sets import RuleSetsLike
from fox_envs.settings.validation import checked_number
from fox_envs.state import State
from fox_envs.text.move_names import listed_moves
from fox_envs.text.prompt import MAX_CHARACTERS, asking_again, characters, prompt
from fox_envs.text.replies import read_reply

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

    An unreadable reply, or None, plays nothing and is asked for again `retries` times; the next one
    forfeits. A prompt holds the last `events` of the story, or all. Other arguments are those of
    `FoxEnv`.
    """

    _failed_tries: int  # at this decision
    _unreadable: int  # in this episode, as are the empty ones
    _empty: int

    def __init__(
        self,
        rules: RuleSetsLike | None = None,
        *,
        retries: int = 1,
        events: int | None = None,
        **arguments: Any,
    ) -> None:
        if unfit := arguments.keys() & {"illegal", "numeric_infos"}:
            raise FoxError(f"a text environment takes no {min(unfit)}")
        self._retries = checked_number("retries", retries, lowest=0)
        self._events = None if events is None else checked_number("events", events, lowest=0)
        super().__init__(rules, **arguments)
        self._batch.keep_stories()
        self._start_counting()
        manners = (each.manner for each in self.task.others)
        charset = characters(self.task.rule_sets.members, manners)
        self.observation_space: Any = _Prompts(MAX_CHARACTERS, charset=charset)
        self.action_space = _Replies()

    @property
    def withholds_the_past(self) -> bool:
        """Whether prompts may leave out something that the state remembers."""
        return self._events is not None and self._batch.game.hides_the_past

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._start_counting()
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        if not isinstance(action, str | None):
            raise IllegalActionError(f"a reply is text, not a {type(action).__name__}")
        state = self.get_state()
        if state.is_over or self._failed_tries > self._retries:
            return super().step(0)  # which asks for a reset
        move, is_empty = read_reply(listed_moves(state), action)
        if move is not None:
            self._failed_tries = 0
            step = super().step(move)
            step[-1]["action"] = move
            return step
        self._failed_tries += 1
        self._unreadable += 1
        self._empty += is_empty
        observation, _, _, _, info = self._result(_UNSEEN, self.action_masks()[None])
        if self._failed_tries <= self._retries:
            return observation, 0.0, False, False, info
        info |= {key: self._batch.slots[key].item() for key in ("skipped_games", "skipped_wins")}
        self._batch.give_up(self._batch.all_rows)
        return observation, -1.0, True, False, info | {"outcome": "forfeit", "is_success": False}

    def set_state(self, state: State) -> Any:
        """The story and the counts of replies start again there."""
        super().set_state(state)
        self._start_counting()
        return self._prompt(self.get_state(), state.player)

    def _start_counting(self) -> None:
        self._failed_tries, self._unreadable, self._empty = 0, 0, 0

    def _result(self, observations: Observations, masks: Masks) -> Step:
        _, reward, terminated, truncated, info = super()._result(observations, masks)
        state = self.get_state()
        del info["illegal_action"]
        info |= {
            "moves": tuple(map(state.action_name, state.legal_actions())),
            "action": -1,
            "unreadable_replies": self._unreadable,
            "empty_replies": self._empty,
        }
        return self._prompt(state, info["seat"]), reward, terminated, truncated, info

    def _prompt(self, state: State, seat: int) -> str:
        stories = self._batch.stories
        assert stories is not None
        others = stories.others(state.game, self._batch.slots["seat"].item(), seat)
        text = prompt(state, seat, others, stories.by_row[0].events, self._events)
        return asking_again(text) if self._failed_tries else text

"""What a Stable-Baselines3 model saw of the games while it learnt.

Wrappers are known by their names, so that evaluation need not import torch.
"""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from fox_agents.trained.network import remember
from fox_envs import FoxError, ObserveMask
from fox_envs.arrays import Floats, Masks, Observations
from fox_envs.engine.game import Game

_AS_A_FUNCTION = "wrap it in a function f(observation, mask), or a Policy, that does the same"
_WITH_ITS_ENV = "load it as MaskablePPO.load(path, env=env), with the wrappers that it learnt under"
_WITH_STATISTICS = (
    "load it as MaskablePPO.load(path, env=VecNormalize.load(statistics, env)), or with "
    "env=VecNormalize(env, norm_obs=False) if only its rewards were normalised"
)


class ModelView:
    """Does to observations what the model's environment did. Raises `FoxError` if it cannot."""

    def __init__(self, model: Any, game: Game[Any]) -> None:
        self._name, self._game = type(model).__name__, game
        #: The keys of `ObserveMask`, for the observation and the mask.
        self.keys = self._mask_keys(model.observation_space)
        #: The wrappers that change observations, the innermost first, with the width each gets.
        self.stages: list[tuple[Any, int]] = []
        width = game.layout.size
        for wrapper in reversed(list(_wrappers(getattr(model, "env", None)))):
            if _is_stacking(wrapper) or is_remembering(wrapper) or _is_normalising(wrapper):
                self.stages.append((wrapper, width))
                width = width if self.keys else spaces.flatdim(wrapper.observation_space)
        self._check_spaces(model, width)
        self._check_wrappers(model)
        self._check_what_it_saw(model)

    @property
    def memory_size(self) -> int:
        return sum(_memory_size(*stage) for stage in self.stages)

    def __call__(self, observations: Observations, masks: Masks, memory: Floats) -> Any:
        seen: Any = observations
        if self.keys:
            seen = dict(zip(self.keys, (observations, masks), strict=True))
        for wrapper, width in self.stages:
            kept, memory = np.split(memory, [_memory_size(wrapper, width)], axis=1)
            if _is_stacking(wrapper):
                seen = kept[:] = np.concatenate([kept[:, width:], seen], axis=1)
            elif is_remembering(wrapper):
                remember(kept, seen)
                seen = np.concatenate([seen, kept], axis=1)
            else:
                seen = wrapper.normalize_obs(seen)
        return seen

    def _mask_keys(self, space: Any) -> list[str]:
        if not isinstance(space, spaces.Dict):
            return []
        keys = sorted(space, key=lambda key: space[key].dtype == np.int8)
        fitting = [(self._game.layout.size,), (self._game.action_count,)]
        if (shapes := [space[key].shape for key in keys]) != fitting:
            raise FoxError(
                f"{self._name} reads observations of shapes {shapes}, where ObserveMask gives "
                f"{fitting}; check the rules, or {_AS_A_FUNCTION}"
            )
        return keys

    def _check_spaces(self, model: Any, width: int) -> None:
        if not self.keys and (shape := model.observation_space.shape) != (width,):
            is_stacked = len(shape or ()) == 1 and shape[0] % width == 0
            fix = _WITH_ITS_ENV if is_stacked else f"check the rules, or {_AS_A_FUNCTION}"
            raise FoxError(
                f"{self._name} reads observations of shape {shape}, not ({width},); {fix}"
            )
        actions = spaces.Discrete(self._game.action_count)
        if (theirs := getattr(model, "action_space", actions)) != actions:
            raise FoxError(f"{self._name} acts in {theirs}, not {actions}; check the rules")

    def _check_wrappers(self, model: Any) -> None:
        """Those of Gymnasium, inside the `VecEnv`."""
        *_, env = _wrappers(getattr(model, "env", None))
        if env is None or getattr(env, "closed", False):
            return
        known = ObserveMask, gymnasium.wrappers.FlattenObservation
        changes = any(env.env_is_wrapped(gymnasium.ObservationWrapper))
        changes &= not any(any(env.env_is_wrapped(each)) for each in known)
        if changes or any(env.env_is_wrapped(gymnasium.ActionWrapper)):
            raise FoxError(
                f"a wrapper changed the observations or actions of {self._name}; {_AS_A_FUNCTION}"
            )

    def _check_what_it_saw(self, model: Any) -> None:
        """A saved model keeps no wrapper, but it keeps its last observations."""
        normaliser: Any = getattr(model, "get_vec_normalize_env", lambda: None)()
        if _is_normalising(normaliser):
            statistics = normaliser.obs_rms
            parts = statistics.values() if self.keys else [statistics]
            if model.num_timesteps and not any(part.mean.any() for part in parts):
                raise FoxError(f"the VecNormalize of {self._name} is empty; {_WITH_STATISTICS}")
            return
        last = getattr(model, "_last_obs", None)
        was_normalised = getattr(model, "_last_original_obs", None) is not None
        if last is None:
            if was_normalised and normaliser is None:
                raise FoxError(f"{self._name} learnt under VecNormalize; {_WITH_STATISTICS}")
        elif not self._is_raw(last):
            fix = _WITH_STATISTICS if was_normalised else _AS_A_FUNCTION
            raise FoxError(f"{self._name} learnt on changed observations; {fix}")

    def _is_raw(self, seen: Any) -> bool:
        """Whether the newest frame could be a mover's own observation."""
        seen = seen[self.keys[0]] if self.keys else seen
        for wrapper, width in reversed(self.stages):
            seen = seen[:, -width:] if _is_stacking(wrapper) else seen[:, :width]
        layout = self._game.layout
        own_turn = seen[:, layout.slices.get("to_move", slice(0))][:, :1]
        return all(map(layout.space().contains, seen.astype(np.float32))) and (own_turn == 1).all()


def is_remembering(wrapper: Any) -> bool:
    return _is_a(wrapper, "Remembering")


def _is_stacking(wrapper: Any) -> bool:
    return _is_a(wrapper, "VecFrameStack")


def _is_normalising(wrapper: Any) -> bool:
    return _is_a(wrapper, "VecNormalize") and wrapper.norm_obs


def _is_a(wrapper: Any, name: str) -> bool:
    return any(kind.__name__ == name for kind in type(wrapper).__mro__)


def _memory_size(wrapper: Any, width: int) -> int:
    if _is_stacking(wrapper):
        return spaces.flatdim(wrapper.observation_space)
    return width * is_remembering(wrapper)


def _wrappers(env: Any) -> Iterator[Any]:
    """From the outermost to the `VecEnv` itself."""
    yield env
    if _is_a(env, "VecEnvWrapper"):
        yield from _wrappers(env.venv)

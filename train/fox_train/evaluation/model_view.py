"""What a Stable-Baselines3 model saw of the games while it learnt.

Wrappers are known by their names, so that evaluation need not import torch.
"""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers

from fox_agents.trained.network import remember
from fox_envs import FoxError, ObserveMask
from fox_envs.arrays import Floats, Masks, Observations
from fox_envs.engine.game import Game
from fox_envs.settings.rules import observing

_AS_A_FUNCTION = "wrap it in a function f(observation, mask), or a Policy, that does the same"
_WITH_ITS_ENV = "load it as MaskablePPO.load(path, env=env), with the wrappers that it learnt under"
_WITH_STATISTICS = (
    "load it as MaskablePPO.load(path, env=VecNormalize.load(statistics, env)), or without "
    "env= if only its rewards were normalised"
)
_KEEPING_OBSERVATIONS = "VecMonitor", "VecCheckNan", "VecVideoRecorder", "VecNormalize"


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
        *outer, env = _wrappers(getattr(model, "env", None))
        if env is None or getattr(env, "closed", False):
            return
        known = ObserveMask, wrappers.FlattenObservation, wrappers.DtypeObservation
        changes = any(env.env_is_wrapped(gymnasium.ObservationWrapper))
        changes &= not any(any(env.env_is_wrapped(each)) for each in known)
        if any(map(_is_normalising, outer)):
            # Normalised observations cannot show what another wrapper did to them.
            unknown = set(outer) - {wrapper for wrapper, _ in self.stages}
            changes |= not all(_is_a(each, *_KEEPING_OBSERVATIONS) for each in unknown)
        if changes or any(env.env_is_wrapped(gymnasium.ActionWrapper)):
            raise FoxError(
                f"a wrapper may change the observations or actions of {self._name}; "
                f"{_AS_A_FUNCTION}"
            )

    def _check_what_it_saw(self, model: Any) -> None:
        """A saved model keeps no wrapper, but it keeps its last observations.

        Given another environment, it keeps only those from before its `VecNormalize`.
        """
        normaliser: Any = getattr(model, "get_vec_normalize_env", lambda: None)()
        last, original = (getattr(model, key, None) for key in ("_last_obs", "_last_original_obs"))
        stages, fix = self.stages, _AS_A_FUNCTION if original is None else _WITH_STATISTICS
        needs_one = original is not None or _is_normalising(normaliser)
        if last is None and needs_one and _steps_seen(normaliser) < model.num_timesteps / 2:
            raise FoxError(
                f"{self._name} lacks the VecNormalize that it learnt under; {_WITH_STATISTICS}"
            )
        if _is_normalising(normaliser):
            stages = list(itertools.takewhile(lambda stage: stage[0] is not normaliser, stages))
            last, fix = original, _AS_A_FUNCTION
        if last is not None and not self._is_raw(last, stages):
            raise FoxError(f"{self._name} learnt on changed observations; {fix}")

    def _is_raw(self, seen: Any, stages: list[tuple[Any, int]]) -> bool:
        """Whether the newest frames could be players' own observations, a mover's among them."""
        seen = seen[self.keys[0]] if self.keys else seen
        for wrapper, width in reversed(stages):
            seen = seen[:, -width:] if _is_stacking(wrapper) else seen[:, :width]
        layout = self._game.layout
        to_move = seen[:, layout.slices.get("to_move", slice(0))]
        if to_move.size and not (to_move[:, 0].any() and (to_move.sum(axis=1) == 1).all()):
            return False
        return all(map(layout.space().contains, seen.astype(np.float32)))


def game_seen_by(model: Any, game: Game[Any]) -> Game[Any]:
    """With or without `observe_rules`, whichever fits the model's observations."""
    *_, env = _wrappers(getattr(model, "env", None))
    space = (model if env is None else env).observation_space
    parts = space.values() if isinstance(space, spaces.Dict) else [space]
    with contextlib.suppress(FoxError):
        other = type(game).of(observing(game.rules, not game.rules.observe_rules))
        if other.layout.space() in parts:
            return other
    return game


def is_remembering(wrapper: Any) -> bool:
    return _is_a(wrapper, "Remembering")


def _is_stacking(wrapper: Any) -> bool:
    return _is_a(wrapper, "VecFrameStack")


def _is_normalising(wrapper: Any) -> bool:
    return _is_a(wrapper, "VecNormalize") and wrapper.norm_obs


def _steps_seen(normaliser: Any) -> float:
    return 0 if normaliser is None else float(normaliser.ret_rms.count)


def _is_a(wrapper: Any, *names: str) -> bool:
    return any(kind.__name__ in names for kind in type(wrapper).__mro__)


def _memory_size(wrapper: Any, width: int) -> int:
    if _is_stacking(wrapper):
        return spaces.flatdim(wrapper.observation_space)
    return width * is_remembering(wrapper)


def _wrappers(env: Any) -> Iterator[Any]:
    """From the outermost to the `VecEnv` itself."""
    yield env
    if _is_a(env, "VecEnvWrapper"):
        yield from _wrappers(env.venv)

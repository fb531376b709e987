"""What a Stable-Baselines3 model saw of the games while it learnt."""

import contextlib
import inspect
import itertools
from typing import Any

import numpy as np
from gymnasium import spaces

from fox_agents.trained.network import remember
from fox_envs import FoxError
from fox_envs.arrays import Floats, Masks, Observations
from fox_envs.engine.game import Game
from fox_envs.settings.rules import observing
from fox_envs.settings.validation import checked_flag
from fox_train.evaluation.model_wrappers import changing_layer, is_a, is_visible, vec_layers

_AS_A_FUNCTION = "wrap it in a function f(observation, mask), or a Policy, that does the same"
_AS_A_POLICY = (
    "wrap it in a Policy that does the same, and returns "
    "fox_agents.with_substitutes(actions, decisions)"
)
# Neither game lets every action be taken this many times in a row.
_STEPS_TO_MEET_A_MASK = 3


class ModelView:
    """Does to observations what the model's environment did. Raises `FoxError` if it cannot."""

    def __init__(self, model: Any, game: Game[Any]) -> None:
        self._name, self._game = type(model).__name__, game
        #: Whether it learnt with masks. If not, the environment replaced its illegal actions.
        self.masked = _learnt_with_masks(model)
        self._by_hand = _AS_A_FUNCTION if self.masked else _AS_A_POLICY
        self._with_its_env = (
            f"{self._loading('env')}, where env is a FoxVecEnv or gym.make's environment, with the "
            "wrappers that it learnt under"
        )
        if not hasattr(model, "env"):
            raise FoxError(
                f"the environment that {self._name} learnt in cannot be seen; pass the "
                f"Stable-Baselines3 model that holds it, or {self._by_hand}"
            )
        if is_visible(model.env) and (layer := changing_layer(model.env, self.masked)):
            raise FoxError(
                f"{layer} may change the observations, masks or actions of {self._name}; "
                f"{self._by_hand}, or if it changes none, {self._loading('FoxVecEnv(rules)')}"
            )
        #: The keys of `ObserveMask`, for the observation and the mask.
        self.keys = self._mask_keys(model.observation_space)
        #: The wrappers that change observations, the innermost first, with the width each gets.
        self.stages: list[tuple[Any, int]] = []
        width = game.layout.size
        for wrapper in reversed(list(vec_layers(model.env))):
            if _is_stacking(wrapper) or is_remembering(wrapper) or _is_normalising(wrapper):
                self.stages.append((wrapper, width))
                width = width if self.keys else spaces.flatdim(wrapper.observation_space)
        self._check_spaces(model, width)
        self._check_what_it_saw(model)
        if not is_visible(model.env):
            raise FoxError(
                f"the environment that {self._name} learnt in cannot be seen, as it is missing, "
                f"closed or of an unknown kind; {self._with_its_env}"
            )

    @property
    def memory_size(self) -> int:
        return sum(memory_of(*stage) for stage in self.stages)

    def __call__(self, observations: Observations, masks: Masks, memory: Floats) -> Any:
        seen: Any = observations
        if self.keys:
            seen = dict(zip(self.keys, (observations, masks), strict=True))
        for wrapper, width in self.stages:
            kept, memory = np.split(memory, [memory_of(wrapper, width)], axis=1)
            if _is_stacking(wrapper):
                seen = kept[:] = np.concatenate([kept[:, width:], seen], axis=1)
            elif is_remembering(wrapper):
                remember(kept, seen)
                seen = np.concatenate([seen, kept], axis=1)
            else:
                seen = wrapper.normalize_obs(seen)
        return seen

    def _loading(self, env: str) -> str:
        """Without `force_reset`, it keeps the last observations that it saw."""
        return f"load it as {self._name}.load(path, env={env}, force_reset=False)"

    def _mask_keys(self, space: Any) -> list[str]:
        if not isinstance(space, spaces.Dict):
            return []
        keys = sorted(space, key=lambda key: space[key].dtype == np.int8)
        fitting = [(self._game.layout.size,), (self._game.action_count,)]
        if (shapes := [space[key].shape for key in keys]) != fitting:
            raise FoxError(
                f"{self._name} reads observations of shapes {shapes}, where ObserveMask gives "
                f"{fitting}; check the rules, or {self._by_hand}"
            )
        return keys

    def _check_spaces(self, model: Any, width: int) -> None:
        if not self.keys and (shape := model.observation_space.shape) != (width,):
            is_stacked = len(shape or ()) == 1 and shape[0] % width == 0
            fix = self._with_its_env if is_stacked else f"check the rules, or {self._by_hand}"
            raise FoxError(
                f"{self._name} reads observations of shape {shape}, not ({width},); {fix}"
            )
        actions = spaces.Discrete(self._game.action_count)
        if (theirs := getattr(model, "action_space", actions)) != actions:
            raise FoxError(f"{self._name} acts in {theirs}, not {actions}; check the rules")

    def _check_what_it_saw(self, model: Any) -> None:
        """A saved model keeps no wrapper, but it keeps its last observations.

        After `force_reset`, it keeps only those from before its `VecNormalize`, or a DQN's.
        """
        normaliser: Any = getattr(model, "get_vec_normalize_env", lambda: None)()
        last, original = (getattr(model, key, None) for key in ("_last_obs", "_last_original_obs"))
        with_statistics = self._loading("VecNormalize.load(statistics, env)")
        normalises = _is_normalising(normaliser)
        is_in_doubt = last is None and original is not None
        if normalises:
            is_in_doubt = last is None or not hasattr(normaliser, "old_obs")
        if is_in_doubt and steps_seen(normaliser) < model.num_timesteps / 2:
            raise FoxError(
                f"{self._name} lacks the VecNormalize that it may have learnt under; "
                f"{with_statistics}, or if its observations were not normalised, "
                f"{self._loading('env')}"
            )
        stages, fix = self.stages, self._by_hand
        if normalises:
            stages = list(itertools.takewhile(lambda stage: stage[0] is not normaliser, stages))
            last = original
        elif original is not None:
            fix = f"if a VecNormalize changed them, {with_statistics}; if not, {fix}"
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
    *_, env = vec_layers(getattr(model, "env", None))
    space = (model if env is None else env).observation_space
    parts = space.values() if isinstance(space, spaces.Dict) else [space]
    with contextlib.suppress(FoxError):
        other = type(game).of(observing(game.rules, not game.rules.observe_rules))
        if other.layout.space() in parts:
            return other
    return game


def takes_masks(model: Any) -> bool:
    return "action_masks" in inspect.signature(model.predict).parameters


def _learnt_with_masks(model: Any) -> bool:
    """After `learn(use_masking=False)`, the masks of a MaskablePPO's last rollout are all ones."""
    if not takes_masks(model):
        return False
    rollout: Any = getattr(model, "rollout_buffer", None)
    if hasattr(rollout, "action_masks") and rollout.pos >= _STEPS_TO_MEET_A_MASK:
        return not rollout.action_masks.all()
    return checked_flag("use_masking", getattr(model, "use_masking", True))


def is_remembering(wrapper: Any) -> bool:
    return is_a(wrapper, "Remembering")


def _is_stacking(wrapper: Any) -> bool:
    return is_a(wrapper, "VecFrameStack")


def _is_normalising(wrapper: Any) -> bool:
    return is_a(wrapper, "VecNormalize") and wrapper.norm_obs


def steps_seen(normaliser: Any) -> float:
    return 0 if normaliser is None else float(normaliser.ret_rms.count)


def memory_of(wrapper: Any, width: int) -> int:
    if _is_stacking(wrapper):
        return spaces.flatdim(wrapper.observation_space)
    return width * is_remembering(wrapper)

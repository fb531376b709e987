"""Finding out what a wrapper of the user's own does, from a copy of it around a few games.

Their own wrapper and environment are never stepped, and may be in the middle of training.
"""

import contextlib
import copy
import warnings
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector.utils import concatenate, create_empty_array

from fox_envs.adapters.gym_env import FoxEnv
from fox_envs.rule_sets import RuleSetsLike

_STEPS, _FEWEST_STEPS = 256, 16


def passes_on(wrapper: Any, rules: RuleSetsLike, masked: bool) -> bool:
    """Whether it leaves observations, masks and actions alone, as one that shapes rewards does.

    It may be Gymnasium's or Stable-Baselines3's. Unless `masked`, it also gets illegal actions.
    """
    # Whatever stops a copy of the user's code, it has not been shown to be harmless.
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        trial = _one_game if isinstance(wrapper, gymnasium.Wrapper) else _many_games
        return trial(wrapper, rules, masked)
    return False


class _Watched(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Notes what passes. It stands for all that was inside, which may have had another space."""

    def __init__(self, rules: RuleSetsLike, space: gymnasium.Space[Any]) -> None:
        self.game = FoxEnv(rules)
        super().__init__(self.game)
        self.observation_space = copy.deepcopy(space)
        self.observation_space.seed(0)
        self.given: list[int] = []

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.game.reset(**arguments)
        return self._show(observation), info

    def step(self, action: Any) -> Any:
        self.given.append(int(action))
        observation, *rest = self.game.step(action)
        return self._show(observation), *rest

    def _show(self, observation: Any) -> Any:
        if self.observation_space != self.game.observation_space:
            observation = self.observation_space.sample()
        self.shown = copy.deepcopy(observation)
        return observation


class _WatchedVecEnv:
    """As much of a `VecEnv` as a wrapper uses in play."""

    def __init__(self, rules: RuleSetsLike, venv: Any) -> None:
        self.num_envs, self.observation_space = venv.num_envs, venv.observation_space
        self.action_space, self.unwrapped = venv.action_space, self
        self.envs = [_Watched(rules, venv.observation_space) for _ in range(self.num_envs)]

    def reset(self) -> Any:
        for seed, env in enumerate(self.envs):
            env.reset(seed=seed)
        return self.shown()

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        rewards, dones, infos = np.zeros(self.num_envs), np.zeros(self.num_envs, np.bool_), []
        for row, env in enumerate(self.envs):
            observation, rewards[row], terminated, truncated, info = env.step(self._actions[row])
            infos.append(info | {"TimeLimit.truncated": truncated})
            if terminated or truncated:
                dones[row], episode = True, {"r": rewards[row], "l": 1}
                infos[row] |= {"terminal_observation": observation, "episode": episode}
                env.reset()
        return self.shown(), rewards, dones, infos

    def action_masks(self) -> Any:
        return np.stack(self.env_method("action_masks"))

    def env_method(self, name: str, *arguments: Any, indices: Any = None) -> list[Any]:
        rows = range(self.num_envs) if indices is None else np.ravel(indices)
        return [getattr(self.envs[row].game, name)(*arguments) for row in rows]

    def shown(self) -> Any:
        space = self.observation_space
        empty: Any = create_empty_array(space, self.num_envs)
        return concatenate(space, [env.shown for env in self.envs], empty)


def _one_game(wrapper: Any, rules: RuleSetsLike, masked: bool) -> bool:
    inner = _Watched(rules, wrapper.env.observation_space)
    twin = _twin(wrapper, {id(wrapper.unwrapped): inner.game, id(wrapper.env): inner})
    luck, asked = np.random.default_rng(0), []
    seen, _ = twin.reset(seed=0)
    for _ in range(_STEPS):
        mask = inner.game.action_masks()
        if not (_same(seen, inner.shown) and _same(twin.get_wrapper_attr("action_masks")(), mask)):
            return False
        asked.append(action := _drawn(luck, mask, masked))
        seen, _, terminated, truncated, _ = twin.step(action)
        if terminated or truncated:
            seen, _ = twin.reset()
    return asked == inner.given


def _many_games(wrapper: Any, rules: RuleSetsLike, masked: bool) -> bool:
    inner = _WatchedVecEnv(rules, wrapper.venv)
    twin = _twin(wrapper, {id(wrapper.unwrapped): inner, id(wrapper.venv): inner})
    luck, asked = np.random.default_rng(0), []
    seen = twin.reset()
    for _ in range(max(_STEPS // inner.num_envs, _FEWEST_STEPS)):
        masks = inner.action_masks()
        if not (_same(seen, inner.shown()) and _same(twin.env_method("action_masks"), masks)):
            return False
        asked.append(actions := _drawn(luck, masks, masked))
        seen, *_ = twin.step(actions.copy())
    return np.array_equal(np.transpose(asked), [env.given for env in inner.envs])


def _twin(wrapper: Any, stand_ins: dict[int, Any]) -> Any:
    """By its attributes, because `deepcopy` fails on a `VecEnvWrapper` and its class's members."""
    twin = stand_ins[id(wrapper)] = object.__new__(type(wrapper))
    members = vars(wrapper).get("class_attributes")
    vars(twin).update(copy.deepcopy(vars(wrapper), stand_ins | {id(members): members}))
    return twin


def _drawn(luck: np.random.Generator, masks: Any, masked: bool) -> Any:
    return (luck.random(masks.shape) + masks * masked).argmax(axis=-1)


def _same(found: Any, expected: Any) -> bool:
    if isinstance(expected, dict):
        return data_equivalence(dict(found), expected, exact=True)
    return np.array_equal(found, expected)

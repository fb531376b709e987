"""`VecEnv`s that append something to each observation."""

from abc import abstractmethod

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from fox_agents.trained.network import remember
from fox_envs.arrays import Bools, Floats, Observations
from fox_train.sb3.infos import unread_report


class _Appending(VecEnvWrapper):
    def __init__(self, env: VecEnv, size: int) -> None:
        assert isinstance(env.observation_space, spaces.Box)
        low = np.append(env.observation_space.low, np.zeros(size, np.float32))
        super().__init__(env, spaces.Box(low, np.ones_like(low)))
        self._appended: Floats = np.zeros((env.num_envs, size), np.float32)

    @abstractmethod
    def _update(self, observations: Observations, is_new: Bools) -> None: ...

    def reset(self) -> Observations:
        return self._joined(np.asarray(self.venv.reset()), np.ones(self.num_envs, np.bool_))

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        if (report := unread_report(infos)) is not None:
            parts = report.final_observations, self._appended[report.rows]
            report.final_observations = np.concatenate(parts, axis=1)
        else:
            for row in np.flatnonzero(dones).tolist():
                if (last := infos[row].get("terminal_observation")) is not None:
                    infos[row]["terminal_observation"] = np.concatenate([last, self._appended[row]])
        return self._joined(np.asarray(observations), dones), rewards, dones, infos

    def _joined(self, observations: Observations, is_new: Bools) -> Observations:
        self._update(observations, is_new)
        return np.concatenate([observations, self._appended], axis=1, dtype=np.float32)


class Remembering(_Appending):
    """Appends the memory of a `Network` that has one."""

    def __init__(self, env: VecEnv) -> None:
        super().__init__(env, spaces.flatdim(env.observation_space))

    def _update(self, observations: Observations, is_new: Bools) -> None:
        self._appended[is_new] = 0
        remember(self._appended, observations)


class ShowingMasks(_Appending):
    """Appends the action mask, so that a replay buffer keeps it."""

    def __init__(self, env: VecEnv) -> None:
        super().__init__(env, spaces.flatdim(env.action_space))

    def _update(self, observations: Observations, is_new: Bools) -> None:
        self._appended[:] = self.venv.action_masks()  # type: ignore[attr-defined]

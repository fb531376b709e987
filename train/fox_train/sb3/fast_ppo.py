"""MaskablePPO, with the same rollouts and updates for less work."""

import contextlib
import math
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.maskable.utils import is_masking_supported
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnv

from fox_agents.trained.blas import one_blas_thread
from fox_envs.arrays import Bools, Floats
from fox_train.sb3.infos import ReadsLazyInfos, unread_report
from fox_train.sb3.lean_buffer import LeanBuffer
from fox_train.sb3.mlp_passes import mlp_passes
from fox_train.sb3.passes import Passes
from fox_train.sb3.ppo_loss import Figures, PPOLoss
from fox_train.sb3.vec_env import mask_reader, with_lazy_infos

# Below this many weights in a layer, BLAS's threads wait for each other more than they work.
_WEIGHTS_FOR_THREADS = 1 << 17


class FastMaskablePPO(MaskablePPO, ReadsLazyInfos):
    """sb3-contrib's `MaskablePPO`, with its arguments, losses and saved files, but faster.

    A policy class or a buffer class of your own, `Dict` observations and actions that are not
    `Discrete` run the stock code.
    """

    def _setup_model(self) -> None:
        if (
            self.rollout_buffer_class in (None, MaskableRolloutBuffer)
            and isinstance(self.observation_space, spaces.Box)
            and isinstance(self.action_space, spaces.Discrete)
        ):
            self.rollout_buffer_class = LeanBuffer
        super()._setup_model()

    def _excluded_save_params(self) -> list[str]:
        """So that a saved model loads without this package."""
        is_ours = self.rollout_buffer_class is LeanBuffer
        return super()._excluded_save_params() + ["rollout_buffer_class"] * is_ours

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        if not self._has_passes(rollout_buffer):
            arguments = env, callback, rollout_buffer, n_rollout_steps
            return super().collect_rollouts(*arguments, use_masking)
        assert isinstance(rollout_buffer, LeanBuffer)
        if use_masking and not is_masking_supported(env):
            raise ValueError("the environment has no action_masks; see sb3-contrib's ActionMasker")
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        read_masks = mask_reader(env, use_masking)
        # Callbacks read these variables, by the names that they have in the stock loop.
        with self._passes() as passes, with_lazy_infos(env):
            for n_steps in range(n_rollout_steps):  # noqa: B007
                observations: Any = self._last_obs
                obs_tensor = torch.as_tensor(observations, device=self.device)
                action_masks, luck = read_masks(), rollout_buffer.generator.random(env.num_envs)
                with torch.no_grad():
                    actions, *estimates = passes.act(observations, action_masks, luck)
                values, log_probs = map(torch.from_numpy, estimates)
                new_obs, rewards, dones, infos = env.step(actions)
                self.num_timesteps += env.num_envs
                callback.update_locals(locals())
                if not callback.on_step():
                    return False
                self._update_info_buffer(infos, dones)
                if passes.values_truncated_games:
                    self._value_truncated_games(passes, rewards, dones, infos)
                step = observations, actions, rewards, self._last_episode_starts, values, log_probs
                rollout_buffer.add(*step, action_masks=action_masks)
                self._last_obs, self._last_episode_starts = new_obs, dones  # type: ignore[assignment]
            with torch.no_grad():
                values = torch.from_numpy(passes.values(new_obs, read_masks()))
        rollout_buffer.compute_returns_and_advantage(last_values=values, dones=dones)
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        buffer = self.rollout_buffer
        if not self._has_passes(buffer):
            return super().train()
        assert isinstance(buffer, LeanBuffer)
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        clip_range, clip_range_vf = (
            schedule(self._current_progress_remaining) if callable(schedule) else math.inf
            for schedule in (self.clip_range, self.clip_range_vf)
        )
        loss = PPOLoss(
            clip_range, clip_range_vf, self.ent_coef, self.vf_coef, self.normalize_advantage
        )
        largest_kl = math.inf if self.target_kl is None else 1.5 * self.target_kl
        epochs: list[list[Figures]] = []
        with self._passes() as passes:
            while len(epochs) < self.n_epochs:
                epochs.append([])
                for rows in buffer.minibatches(self.batch_size):
                    passes.optimiser.zero_grad()
                    epochs[-1].append(figures := loss.add_gradients(passes, buffer, rows))
                    if figures.approx_kl > largest_kl:
                        break
                    passes.optimiser.step(self.max_grad_norm)
                if figures.approx_kl > largest_kl:
                    if self.verbose:
                        print(f"Early stopping in epoch {len(epochs)}: kl {figures.approx_kl:.2f}")
                    break
        self._n_updates += len(epochs)
        return self._log_update(loss, epochs)

    def _has_passes(self, buffer: RolloutBuffer) -> bool:
        is_stock = type(self.policy) is MaskableActorCriticPolicy
        return isinstance(buffer, LeanBuffer) and (is_stock or hasattr(self.policy, "passes"))

    @contextlib.contextmanager
    def _passes(self) -> Iterator[Passes]:
        policy: Any = self.policy
        is_wide = any(each.numel() >= _WEIGHTS_FOR_THREADS for each in policy.parameters())
        with contextlib.nullcontext() if is_wide else one_blas_thread():
            yield policy.passes() if hasattr(policy, "passes") else mlp_passes(policy)

    def _value_truncated_games(
        self, passes: Passes, rewards: Floats, dones: Bools, infos: Any
    ) -> None:
        if (report := unread_report(infos)) is not None:
            rows, last = report.rows[report.truncated], report.final_observations[report.truncated]
        else:
            cut_off = {
                row: infos[row]["terminal_observation"]
                for row in np.flatnonzero(dones).tolist()
                if infos[row].get("TimeLimit.truncated")
                and infos[row].get("terminal_observation") is not None
            }
            rows, last = np.array([*cut_off]), np.array([*cut_off.values()])
        if len(rows):
            with torch.no_grad():
                rewards[rows] += self.gamma * passes.values(last, None)

    def _log_update(self, loss: PPOLoss, epochs: list[list[Figures]]) -> None:
        buffer = self.rollout_buffer
        means = Figures(*np.concatenate(epochs).mean(axis=0).tolist())
        logs = means._asdict() | {
            "approx_kl": fmean(each.approx_kl for each in epochs[-1]),
            "loss": loss.total(epochs[-1][-1]),
            "explained_variance": explained_variance(buffer.values.ravel(), buffer.returns.ravel()),
            "clip_range": loss.clip_range,
        }
        if self.clip_range_vf is not None:
            logs["clip_range_vf"] = loss.clip_range_vf
        for name, figure in logs.items():
            self.logger.record(f"train/{name}", figure)
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")

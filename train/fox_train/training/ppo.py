"""MaskablePPO, set up from a recipe."""

from collections.abc import Callable
from pathlib import Path

from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecEnv

from fox_train.training.conversion import ACTIVATIONS
from fox_train.training.lean_policy import LeanBuffer, LeanPolicy
from fox_train.training.recipe import Recipe

_RECENT_GAMES = 2000  # behind TensorBoard's rollout/success_rate


def make_model(recipe: Recipe, env: VecEnv, seed: int, log_folder: Path | None) -> MaskablePPO:
    def learning_rate(remaining: float) -> float:
        # SB3 counts a rollout as done before it learns from it, which would waste the last one.
        return recipe.learning_rate * min(remaining + 1 / recipe.rollouts, 1.0)

    model = MaskablePPO(
        LeanPolicy,
        env,
        learning_rate=learning_rate,
        n_steps=recipe.n_steps,
        batch_size=recipe.batch_size,
        n_epochs=recipe.n_epochs,
        gamma=recipe.gamma,
        gae_lambda=recipe.gae_lambda,
        clip_range=recipe.clip_range,
        ent_coef=recipe.ent_coef,
        vf_coef=recipe.vf_coef,
        max_grad_norm=recipe.max_grad_norm,
        rollout_buffer_class=LeanBuffer,
        stats_window_size=_RECENT_GAMES,
        policy_kwargs={
            "net_arch": list(recipe.net_arch),
            "activation_fn": ACTIVATIONS[recipe.activation],
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        },
        seed=seed,
        device="cpu",
    )
    if log_folder is not None:
        model.set_logger(configure(str(log_folder), ["tensorboard"]))
    return model


class AfterEachUpdate(BaseCallback):
    """Calls back with the number of rollouts learnt from, starting with 0."""

    def __init__(self, callback: Callable[[int], None]) -> None:
        super().__init__()
        self._callback = callback
        self._updates = 0

    def _on_rollout_start(self) -> None:
        self._callback(self._updates)
        self._updates += 1

    def _on_training_end(self) -> None:
        self._callback(self._updates)

    def _on_step(self) -> bool:
        return True

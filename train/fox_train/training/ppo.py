"""MaskablePPO, set up from a recipe."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecEnv

from fox_train.training.conversion import ACTIVATIONS
from fox_train.training.lean_policy import LeanBuffer, LeanPolicy
from fox_train.training.recipe import Recipe

_SHARED_KEYS = ["n_steps", "batch_size", "n_epochs", "gamma", "gae_lambda", "clip_range"]
_SHARED_KEYS += ["ent_coef", "vf_coef", "max_grad_norm"]
_RECENT_GAMES = 2000  # behind TensorBoard's rollout/success_rate


def settings(recipe: Recipe) -> dict[str, Any]:
    """The arguments of MaskablePPO that a recipe sets, apart from the network."""

    def learning_rate(remaining: float) -> float:
        # SB3 counts a rollout as done before it learns from it, which would waste the last one.
        return recipe.learning_rate * min(remaining + 1 / recipe.rollouts, 1.0)

    shared = {name: getattr(recipe, name) for name in _SHARED_KEYS}
    return {**shared, "learning_rate": learning_rate, "device": "cpu"}


def make_model(recipe: Recipe, env: VecEnv, seed: int, log_folder: Path | None) -> MaskablePPO:
    model = MaskablePPO(
        LeanPolicy,
        env,
        rollout_buffer_class=LeanBuffer,
        stats_window_size=_RECENT_GAMES,
        policy_kwargs={
            "net_arch": list(recipe.net_arch),
            "activation_fn": ACTIVATIONS[recipe.activation],
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        },
        seed=seed,
        **settings(recipe),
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

"""Training runs. Only the learners that need torch import it."""

from fox_envs.extras import require_extra


def require_training_extra() -> None:
    require_extra("train", "training", ("torch", "stable_baselines3", "sb3_contrib"))

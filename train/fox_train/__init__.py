"""Evaluation and training for the fox-envs games. The public surface is `__all__`.

Only the names that need Stable-Baselines3 import torch, and only when they are used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from fox_train.datasets.export import export
from fox_train.evaluation.evaluate import evaluate
from fox_train.evaluation.summary import Evaluation
from fox_train.evaluation.tournament import Tournament, tournament
from fox_train.reports.scores import scores
from fox_train.runs.recipe import Recipe
from fox_train.runs.recipe_files import load_recipe
from fox_train.sweeps.sweep import sweep
from fox_train.training import require_training_extra

if TYPE_CHECKING:
    from fox_train.training.conversion import to_model, to_network
    from fox_train.training.train import Run, resume, train
    from fox_train.training.vec_env import FoxVecEnv

__all__ = [
    "Evaluation",
    "FoxVecEnv",
    "Recipe",
    "Run",
    "Tournament",
    "evaluate",
    "export",
    "load_recipe",
    "resume",
    "scores",
    "sweep",
    "to_model",
    "to_network",
    "tournament",
    "train",
]

_NEEDS_TORCH = {
    "FoxVecEnv": "vec_env",
    "Run": "train",
    "resume": "train",
    "to_model": "conversion",
    "to_network": "conversion",
    "train": "train",
}


def __getattr__(name: str) -> Any:
    if name not in _NEEDS_TORCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_training_extra()
    return getattr(importlib.import_module(f"fox_train.training.{_NEEDS_TORCH[name]}"), name)


def __dir__() -> list[str]:
    """`help()` reads every name, so it gets those that need torch only when they can load."""
    try:
        require_training_extra()
    except ImportError:
        return list(globals())
    return [*globals(), *_NEEDS_TORCH]

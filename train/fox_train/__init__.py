"""Evaluation and training for the fox-envs games. The public surface is `__all__`.

Only the names and the learners that need torch import it, and only when they are used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from fox_train.datasets.export import export
from fox_train.diagnosis.diagnose import Diagnosis, diagnose
from fox_train.evaluation.evaluate import evaluate
from fox_train.evaluation.summary import Evaluation
from fox_train.evaluation.tournament import Tournament, tournament
from fox_train.learners.learner import Learner
from fox_train.learners.recipe import Recipe
from fox_train.puzzle_sets.making import puzzles
from fox_train.puzzle_sets.results import PuzzleScores
from fox_train.puzzle_sets.scoring import score_puzzles
from fox_train.reports.scores import scores
from fox_train.runs.protocol import standard_protocol
from fox_train.runs.recipe_files import load_recipe
from fox_train.sweeps.sweep import sweep
from fox_train.training import require_training_extra

if TYPE_CHECKING:
    from fox_train.sb3.conversion import to_model, to_network
    from fox_train.sb3.fast_ppo import FastMaskablePPO
    from fox_train.sb3.vec_env import FoxVecEnv
    from fox_train.training.to_onnx import to_onnx
    from fox_train.training.tracker import Tracker
    from fox_train.training.train import Run, resume, train
    from fox_train.training.trainer import CurvePoint

__all__ = [
    "CurvePoint",
    "Diagnosis",
    "Evaluation",
    "FastMaskablePPO",
    "FoxVecEnv",
    "Learner",
    "PuzzleScores",
    "Recipe",
    "Run",
    "Tournament",
    "Tracker",
    "diagnose",
    "evaluate",
    "export",
    "load_recipe",
    "puzzles",
    "resume",
    "score_puzzles",
    "scores",
    "standard_protocol",
    "sweep",
    "to_model",
    "to_network",
    "to_onnx",
    "tournament",
    "train",
]

# By their modules, which take a while to import.
_NEEDS_TORCH = {
    "FastMaskablePPO": "sb3.fast_ppo",
    "FoxVecEnv": "sb3.vec_env",
    "to_model": "sb3.conversion",
    "to_network": "sb3.conversion",
    "to_onnx": "training.to_onnx",
}
_LATE = {
    "CurvePoint": "training.trainer",
    "Run": "training.train",
    "Tracker": "training.tracker",
    "resume": "training.train",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if (module := (_LATE | _NEEDS_TORCH).get(name)) is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name in _NEEDS_TORCH:
        require_training_extra()
    return getattr(importlib.import_module(f"fox_train.{module}"), name)


def __dir__() -> list[str]:
    """`help()` reads every name, so it gets those that need torch only when they can load."""
    try:
        require_training_extra()
    except ImportError:
        return [*globals(), *_LATE]
    return [*globals(), *_LATE, *_NEEDS_TORCH]

"""Our own learning algorithms."""

import pkgutil
from typing import Any

from fox_train.runs.learner import Learner
from fox_train.runs.recipe import QLearningRecipe, QuickRecipe, Recipe
from fox_train.training import require_training_extra

_CLASSES = {
    "maskable-ppo": "ppo:PPOLearner",
    "strong-ppo": "strong_ppo:StrongPPOLearner",
    "dqn": "dqn:DQNLearner",
    "q-learning": "q_learning:QLearner",
    "values": "values:ValueLearner",
    "quick": "quick:QuickLearner",
}


def needs_torch(recipe: Recipe) -> bool:
    return recipe.learner is None and not isinstance(recipe, QLearningRecipe | QuickRecipe)


def learner_type(recipe: Recipe) -> type[Learner[Any]]:
    if needs_torch(recipe):
        require_training_extra()
    found: type[Learner[Any]] = recipe.learner or pkgutil.resolve_name(
        f"{__name__}.{_CLASSES[recipe.algorithm]}"
    )
    return found

"""Our own learning algorithms."""

import contextlib
import pkgutil
from typing import Any

from fox_envs import FoxError
from fox_envs.extras import MissingExtraError
from fox_envs.rule_sets import RuleSets
from fox_train.runs.learner import Learner
from fox_train.runs.recipe import QLearningRecipe, QuickRecipe, Recipe
from fox_train.runs.recipe_files import load_recipe
from fox_train.training import require_training_extra

_CLASSES = {
    "maskable-ppo": "ppo:PPOLearner",
    "strong-ppo": "strong_ppo:StrongPPOLearner",
    "dqn": "dqn:DQNLearner",
    "q-learning": "q_learning:QLearner",
    "quick": "quick:QuickLearner",
}


def require_libraries(rule_sets: RuleSets, recipe: Recipe) -> None:
    try:
        if recipe.learner is None and not isinstance(recipe, QLearningRecipe | QuickRecipe):
            require_training_extra()
    except MissingExtraError as error:
        with contextlib.suppress(FoxError):
            load_recipe(rule_sets, algorithm="quick", partner=recipe.partner)
            # The command to copy stays last.
            error.args = (f"--algorithm quick needs no torch, but other {error}",)
        raise


def learner_type(recipe: Recipe) -> type[Learner[Any]]:
    found: type[Learner[Any]] = recipe.learner or pkgutil.resolve_name(
        f"{__name__}.{_CLASSES[recipe.algorithm]}"
    )
    return found

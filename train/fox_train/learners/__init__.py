"""A folder for each of our algorithms: its recipe and what it declares, and then its learner."""

import pkgutil
from typing import Any

from fox_train.learners.algorithm import Algorithm, BuiltIn
from fox_train.learners.dqn import DQNAlgorithm
from fox_train.learners.learner import Learner
from fox_train.learners.maskable_ppo import PPOAlgorithm
from fox_train.learners.q_learning import QLearningAlgorithm
from fox_train.learners.quick import QuickAlgorithm
from fox_train.learners.recipe import Recipe
from fox_train.learners.strong_ppo import StrongPPOAlgorithm

ALGORITHMS: dict[str, type[BuiltIn[Any]]] = {
    each.name: each
    for each in (StrongPPOAlgorithm, PPOAlgorithm, DQNAlgorithm, QLearningAlgorithm, QuickAlgorithm)
}
RECIPE_TYPES = {name: each.recipe_type for name, each in ALGORITHMS.items()}


def algorithm_of(recipe: Recipe) -> type[Algorithm[Any]]:
    return recipe.learner or ALGORITHMS[recipe.algorithm]


def learner_type(recipe: Recipe) -> type[Learner[Any]]:
    found: type[Learner[Any]] = recipe.learner or pkgutil.resolve_name(
        ALGORITHMS[recipe.algorithm].learner
    )
    return found

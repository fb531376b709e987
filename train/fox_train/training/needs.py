"""Refusing a run before it starts, if this machine lacks what its learner declares."""

from collections import Counter
from collections.abc import Mapping

from fox_agents.solvers.resources import require_memory
from fox_envs import FoxError
from fox_envs.extras import MissingExtraError
from fox_envs.rule_sets import RuleSets
from fox_train.learners import algorithm_of
from fox_train.learners.footprint import Footprint
from fox_train.learners.recipe import Recipe
from fox_train.runs.recipe_files import load_recipe
from fox_train.training import require_training_extra


def require_libraries(rule_sets: RuleSets, recipe: Recipe) -> None:
    try:
        if algorithm_of(recipe).needs_torch:
            require_training_extra()
    except MissingExtraError as error:
        try:
            load_recipe(rule_sets, algorithm="quick", partner=recipe.partner)
        except FoxError:
            raise error from None
        # The command to copy stays last.
        raise MissingExtraError(f"--algorithm quick needs no torch, but other {error}") from None


def require_room(rule_sets: RuleSets, recipe: Recipe) -> None:
    """Raises `TooLargeError`, naming the keys that take the most."""
    if not isinstance(needed := algorithm_of(recipe).memory_needed(rule_sets, recipe), Mapping):
        raise FoxError(f"memory_needed of {recipe.algorithm} should give {{recipe key: bytes}}")
    parts = Counter(needed)
    parts["envs"] += recipe.envs * Footprint(rule_sets.first_game, recipe).game
    ((keys, _),) = parts.most_common(1)
    require_memory(parts.total(), f"{keys} is too large: training")

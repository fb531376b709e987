"""The learner and the keys that a run takes where the user names none."""

import contextlib
import functools
from collections.abc import Collection
from typing import Any, NamedTuple

from fox_envs import FoxError, Policy
from fox_envs.catalog import starting_preset
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.files import CONFIGS, read_mapping
from fox_train.learners import ALGORITHMS
from fox_train.learners.algorithm import Algorithm
from fox_train.learners.maskable_ppo import PPOAlgorithm, PPORecipe
from fox_train.learners.recipe import Recipe
from fox_train.learners.strong_ppo import StrongPPOAlgorithm, StrongPPORecipe
from fox_train.runs.migrations import STORED_ALGORITHMS

#: After a game's name, it names a recipe for a list or for `observe_rules`.
OBSERVED = "-observed"
BEST_ALGORITHM = StrongPPOAlgorithm.name
_PLAIN_KEYS = PPORecipe.model_fields.keys() - StrongPPORecipe.model_fields.keys()


class Defaults(NamedTuple):
    keys: dict[str, Any]
    #: The preset or game whose recipe it is, if there is one.
    source: str | None


def best_algorithm(rule_sets: RuleSets, keys: Collection[str] = ()) -> str:
    """The best model-free learner that can play these rules, and has these keys."""
    if _PLAIN_KEYS.isdisjoint(keys):
        with contextlib.suppress(FoxError):
            StrongPPOAlgorithm.check_task(rule_sets)
            return BEST_ALGORITHM
    return PPOAlgorithm.name


def maker_of(agent: Policy) -> str | None:
    """The algorithm that can go on from this agent's weights."""
    return next(
        (name for name, each in ALGORITHMS.items() if isinstance(agent, each.agent_type)), None
    )


def defaults_for(rule_sets: RuleSets, algorithm: type[Algorithm[Any]]) -> Defaults:
    found = {name: algorithm.recipe_for(name) for name in _sources(rule_sets)}
    keys, source = _layered({name: each for name, each in found.items() if each is not None})
    if rule_sets.is_list or rule_sets.first.observe_rules:
        keys |= algorithm.recipe_for(rule_sets.first.game + OBSERVED) or {}
    return Defaults(keys | algorithm.default_keys(rule_sets), source)


def changes_from_today(rule_sets: RuleSets, recipe: Recipe) -> list[str]:
    algorithm = ALGORITHMS.get(recipe.algorithm, Algorithm)
    return changed_keys(recipe, defaults_for(rule_sets, algorithm))


def first_defaults_for(rule_sets: RuleSets, algorithm: str) -> Defaults:
    """Those of release 0.1.0."""
    recipes = _first_recipes().get(algorithm, {})
    return _layered({name: recipes[name] for name in _sources(rule_sets) if name in recipes})


def changed_keys(recipe: Recipe, defaults: Defaults) -> list[str]:
    """Where it differs from the default. That of another's learner is not ours to know."""
    if (kind := STORED_ALGORITHMS.get(recipe.algorithm)) is None:
        return []
    own, default = recipe.to_dict(), kind.from_mapping(defaults.keys).to_dict()
    return [key for key in own | default if own.get(key) != default.get(key)]


def _sources(rule_sets: RuleSets) -> list[str]:
    """The game, and then the preset that the user started from."""
    preset = None if rule_sets.is_list else starting_preset(rule_sets.first)
    return [rule_sets.first.game, preset or rule_sets.first.game]


def _layered(recipes: dict[str, Any]) -> Defaults:
    keys = {key: value for recipe in recipes.values() for key, value in recipe.items()}
    return Defaults(keys, next(reversed(recipes), None))


@functools.cache
def _first_recipes() -> dict[str, Any]:
    return read_mapping(CONFIGS / "recipes-0.1.0.yaml")

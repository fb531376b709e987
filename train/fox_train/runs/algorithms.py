"""From what a user calls an algorithm to its name, its recipe and its learner."""

import functools
import importlib.metadata
import inspect
import re
from collections.abc import Mapping
from typing import Any, TypeAlias

from fox_agents.registry import imported, runs_code
from fox_envs import FoxError
from fox_envs.catalog import game_names, preset_names
from fox_envs.errors import suggest
from fox_envs.settings.validation import lower_case
from fox_train.learners import ALGORITHMS
from fox_train.learners.algorithm import Algorithm
from fox_train.learners.learner import Learner
from fox_train.learners.recipe import Recipe
from fox_train.runs.defaults import OBSERVED
from fox_train.runs.migrations import STORED_ALGORITHMS, SUCCESSORS

AlgorithmLike: TypeAlias = str | type[Learner[Any]]

# It becomes part of a folder's name.
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")


@functools.cache
def installed_learners() -> dict[str, importlib.metadata.EntryPoint]:
    points = importlib.metadata.entry_points(group="fox_envs.learners")
    return {point.name: point for point in points}


def load_algorithm(given: object) -> type[Algorithm[Any]]:
    """From a built-in name, an entry point's name, `module:Class` or a class."""
    if isinstance(given, type):
        return _of_class(given, given.__name__)
    if runs_code(text := str(given)):
        return _of_class(imported(text), text)
    if (name := lower_case(text)) in ALGORITHMS:
        return ALGORITHMS[name]
    if name in STORED_ALGORITHMS:
        raise FoxError(f"{SUCCESSORS[name]} has replaced {name}; use that algorithm")
    if name not in installed_learners():
        advice = suggest(name, [*ALGORITHMS, *installed_learners()])
        own = "" if advice.endswith("?") else ", or pass --algorithm module:Class"
        raise FoxError(f"unknown algorithm {name!r}; {advice}{own}")
    point = installed_learners()[name]
    found = _of_class(imported(f"{point.module}:{point.attr}"), point.value)
    if found.name != name:
        raise FoxError(f"the entry point {name!r} should be named as its learner, {found.name!r}")
    return found


def own_learner(algorithm: type[Algorithm[Any]]) -> type[Learner[Any]] | None:
    """None for one of ours."""
    return algorithm if issubclass(algorithm, Learner) else None


def _of_class(learner: Any, called: str) -> type[Learner[Any]]:
    if not (isinstance(learner, type) and issubclass(learner, Learner)):
        raise FoxError(f"{called} is not a subclass of fox_train.Learner")
    if inspect.isabstract(learner):
        raise FoxError(f"{called} should define {', '.join(sorted(learner.__abstractmethods__))}")
    if not _NAME.fullmatch(str(learner.name)) or learner.name in STORED_ALGORITHMS:
        raise FoxError(
            f"{called} needs a name of its own, of up to 40 lower-case letters, digits and "
            f"dashes, not {learner.name!r}"
        )
    if Recipe not in getattr(learner.recipe_type, "__mro__", ())[1:]:
        raise FoxError(f"the recipe_type of {called} should be a subclass of fox_train.Recipe")
    _check_recipes(learner, called)
    return learner


def _check_recipes(learner: type[Learner[Any]], called: str) -> None:
    """A misspelt name would leave its keys unused, in silence."""
    recipes: Any = learner.recipes
    if not (isinstance(recipes, Mapping) and all(isinstance(k, Mapping) for k in recipes.values())):
        raise FoxError(f"the recipes of {called} should be as {{'outfoxed': {{'envs': 128}}}}")
    known = [*preset_names(), *game_names(), *(game + OBSERVED for game in game_names())]
    for name, keys in recipes.items():
        if name not in known:
            advice = suggest(str(name), known)
            raise FoxError(f"{called} has a recipe for {name!r}, no game or preset; {advice}")
        for key in keys.keys() - learner.recipe_type.model_fields.keys():
            advice = suggest(str(key), learner.recipe_type.model_fields)
            raise FoxError(f"unknown key {key!r} in the recipe of {called} for {name}; {advice}")

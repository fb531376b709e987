"""Finding a recipe, putting it on top of the defaults, and checking it against the rules."""

import contextlib
import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from fox_agents.registry import check_name, respelt, runs_code
from fox_envs import FoxError
from fox_envs.errors import SettingError, suggest
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSets, RuleSetsLike
from fox_envs.settings.documents import Document, folded, inside, naming_source
from fox_envs.settings.files import parse_yaml, read_mapping, to_yaml
from fox_envs.settings.validation import check_version, checked_number, lower_case
from fox_train.evaluation.evaluate import MAX_GAMES
from fox_train.learners import algorithm_of
from fox_train.learners.algorithm import RECIPES
from fox_train.learners.learner import Learner
from fox_train.learners.recipe import AGENT_KEYS, ForeignRecipe, Kind, Recipe
from fox_train.runs.agent_names import named_in, renamed
from fox_train.runs.algorithms import load_algorithm, own_learner
from fox_train.runs.defaults import (
    BEST_ALGORITHM,
    best_algorithm,
    defaults_for,
    first_defaults_for,
)
from fox_train.runs.migrations import STORED_ALGORITHMS, UNNAMED_ALGORITHM, with_successors
from fox_train.runs.recipe_keys import check_keys

_TYPES = "use int, float, bool, str, a Literal of words, or a list or dict of one of them"

RecipeLike: TypeAlias = Recipe | str | os.PathLike[str] | Mapping[str, Any]


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def load_recipe(
    rules: RuleSetsLike, recipe: RecipeLike | None = None, /, **overrides: Any
) -> Recipe:
    """The algorithm's default recipe for these rules, with `recipe` and then keywords on top.

    `recipe` is the name of a shipped recipe, a YAML path or a mapping. The keyword `algorithm` may
    also be a `Learner` class, or `module:Class`. With neither, it is the best for these rules.
    """
    given: Mapping[str, Any]
    if isinstance(recipe, Recipe):
        given = recipe.to_dict() | {"algorithm": recipe.learner or recipe.algorithm}
    elif recipe is None or isinstance(recipe, Mapping):
        given = recipe or {}
    elif isinstance(recipe, str | os.PathLike):
        given = _read(recipe)
    else:
        raise FoxError(f"{recipe!r} is not a recipe; a learner is passed as algorithm=")
    rule_sets, overrides = load_rule_sets(rules), folded(overrides)
    with naming_source(given, overridden=overrides):
        written = {key: value for key, value in folded(given).items() if key not in overrides}
        values = with_successors(written) | overrides
        check_version(values.get("version", 1))
        if recipe is None and "algorithm" not in values:
            values["algorithm"] = best_algorithm(rule_sets, values)
        named = values.get("algorithm", UNNAMED_ALGORITHM)
        if "algorithm" not in overrides:
            refuse_code("algorithm", named)
        with inside("algorithm"):
            algorithm = load_algorithm(named)
        name, kind, learner = algorithm.name, algorithm.recipe_type, own_learner(algorithm)
        # A user's own key may have capitals.
        spelling = folded({key: key for key in kind.model_fields})
        values = {spelling.get(key, key): value for key, value in values.items()}
        check_keys(values, name, kind)
        defaults, source = (
            defaults_for(rule_sets, algorithm)
            if "algorithm" in values
            else first_defaults_for(rule_sets, name)
        )
        found = kind.from_mapping(defaults | values | {"algorithm": name})
        found._learner = learner
        if isinstance(recipe, Recipe):
            found._defaults_of = recipe.defaults_of
        elif defaults.keys() - values.keys():
            found._defaults_of = source
        found = renamed(found, lambda agent: respelt(agent, rule_sets))
        check_fit(rule_sets, found)
        if learner is not None:
            _check_storable(found)
        # A stored run's opponent may be long gone, and its recipe comes as a mapping.
        if isinstance(recipe, str | os.PathLike) and overrides.keys().isdisjoint(AGENT_KEYS):
            check_agents(rule_sets, found)
    if isinstance(given, Document) and "algorithm" not in values:
        warn_of_no_algorithm(given.source_of([]))
    return found


def stored_recipe(
    values: Mapping[str, Any], learner: type[Learner[Any]] | None = None, run: Kind = "trained"
) -> Recipe:
    """A run's recipe as it was written. That of another's learner is read without its code."""
    with naming_source(values):
        if run == "tracked":
            if isinstance(values, Document):
                # A Tracker's settings have no schema to tell text from a number.
                values = values | {"settings": values.with_quotes("settings")}
            return ForeignRecipe.from_mapping(values)
        kind = STORED_ALGORITHMS.get(str(values.get("algorithm")), ForeignRecipe)
        found = (learner.recipe_type if learner else kind).from_mapping(values)
    found._learner = learner
    return found


def warn_of_no_algorithm(file: object) -> None:
    said = f"{file} names no algorithm, so it trains {UNNAMED_ALGORITHM} with the defaults of 0.1.0"
    warnings.warn(f"{said}; name one, such as 'algorithm: {BEST_ALGORITHM}'", stacklevel=3)


def refuse_code(key: str, value: object) -> None:
    for name in value if isinstance(value, list) else [value]:
        if isinstance(name, str) and runs_code(name):
            fix = f"remove its {key} and pass --{key.replace('_', '-')} {name}"
            raise SettingError(f"a file may not name code to run; {fix}", key)


def check_games(recipe: Recipe) -> None:
    """Not part of the recipe's own checks, so that a stored run that breaks it still opens."""
    for key in ("curve_games", "final_games"):
        with inside(key):
            checked_number(key, getattr(recipe, key), 1, MAX_GAMES)


def check_agents(rule_sets: RuleSets, recipe: Recipe) -> None:
    """By name alone, because loading one can mean a long solve."""
    if recipe.opponent and rule_sets.first_game.cooperative:
        raise SettingError(
            f"{rule_sets.first.game} is co-operative, so it takes no opponent", "opponent"
        )
    for key, name in named_in(recipe):
        with inside(key):
            check_name(name, rule_sets)


def _check_storable(recipe: Recipe) -> None:
    """A run that could not read its own recipe back could never be resumed."""
    written = parse_yaml(to_yaml(recipe.to_dict()), "the recipe")
    for key, value in recipe.to_dict().items():
        with contextlib.suppress(FoxError):
            if recipe.model_copy(update={key: written[key]}).to_dict()[key] == value:
                continue
        raise SettingError(f"{key}: its type must read {value!r} back from text; {_TYPES}", key)


def check_fit(rule_sets: RuleSets, recipe: Recipe) -> None:
    """Refuse a recipe that cannot train on these rules."""
    check_games(recipe)
    if recipe.self_play and rule_sets.first_game.cooperative:
        raise SettingError(
            f"{rule_sets.first.game} is co-operative, so it has no self_play", "self_play"
        )
    if recipe.partner and not rule_sets.first_game.cooperative:
        raise SettingError(
            f"{rule_sets.first.game} is not co-operative, so it takes no partner", "partner"
        )
    if len(recipe.partner) not in (0, 1, others := rule_sets.first.players - 1):
        raise SettingError(f"give one partner, or one for each of {others} seats", "partner")
    check: Callable[..., object] = algorithm_of(recipe).check_task
    if check(rule_sets, recipe) is False:
        raise FoxError(f"check_task of {recipe.algorithm} refuses this task")


def _read(recipe: str | os.PathLike[str]) -> dict[str, Any]:
    if (shipped := lower_case(recipe)) in recipe_names():
        return dict(read_mapping(RECIPES / f"{shipped}.yaml"))
    if not os.path.exists(recipe):  # noqa: PTH110 (Path.exists can raise)
        name = os.fspath(recipe)
        raise FoxError(f"no recipe or file named {name!r}; {suggest(name, recipe_names())}")
    values = read_mapping(Path(recipe))
    with naming_source(values):
        for key in ("algorithm", *AGENT_KEYS):
            refuse_code(key, folded(values).get(key))
    return values

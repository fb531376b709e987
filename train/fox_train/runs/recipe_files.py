"""Finding a recipe, putting it on top of the defaults, and checking it against the rules."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from fox_agents.kits import kit_for
from fox_agents.pretrained import pretrained_file
from fox_agents.registry import agent_names, respelt, runs_code
from fox_envs import FoxError, Rules, load_rules
from fox_envs.catalog import RulesLike, load_game, starting_preset
from fox_envs.errors import SettingError, suggest
from fox_envs.settings.documents import folded, inside, naming_source
from fox_envs.settings.files import CONFIGS, read_mapping
from fox_envs.settings.validation import check_version, checked_number, lower_case
from fox_train.evaluation.evaluate import MAX_GAMES
from fox_train.runs.recipe import ALGORITHMS, DEFAULT_ALGORITHM, PPORecipe, Recipe, ValueRecipe
from fox_train.runs.recipe_keys import check_keys

_RECIPES = CONFIGS / "recipes"

RecipeLike: TypeAlias = Recipe | str | os.PathLike[str] | Mapping[str, Any]


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _RECIPES.glob("*.yaml"))


def load_recipe(rules: RulesLike, recipe: RecipeLike | None = None, /, **overrides: Any) -> Recipe:
    """The algorithm's default recipe for these rules, with `recipe` and then keywords on top.

    `recipe` is the name of a shipped recipe, a YAML path or a mapping.
    """
    given: Mapping[str, Any]
    if isinstance(recipe, Recipe):
        given = recipe.to_dict()
    elif recipe is None or isinstance(recipe, Mapping):
        given = recipe or {}
    else:
        given = _read(recipe)
    rules, overrides = load_rules(rules), folded(overrides)
    with naming_source(given, overridden=overrides):
        values = folded(given) | overrides
        check_version(values.get("version", 1))
        algorithm = _algorithm_of(values)
        check_keys(values, algorithm)
        source, defaults = _default_recipe(rules, algorithm)
        found = ALGORITHMS[algorithm].from_mapping(defaults | values | {"algorithm": algorithm})
        if isinstance(recipe, Recipe):
            found._defaults_of = recipe.defaults_of
        elif defaults.keys() - values.keys():
            found._defaults_of = source
        pool = [respelt(name, rules) for name in found.pool_baselines]
        found = found.model_copy(
            update={"opponent": respelt(found.opponent, rules), "pool_baselines": pool}
        )
        _check_fit(rules, found)
        # A stored run's opponent may be long gone, and its recipe comes as a mapping.
        if isinstance(recipe, str | os.PathLike) and "opponent" not in overrides:
            check_before_training(rules, found)
    return found


def check_games(recipe: Recipe) -> None:
    """Not part of the recipe's own checks, so that a stored run that breaks it still opens."""
    for key in ("curve_games", "final_games"):
        with inside(key):
            checked_number(key, getattr(recipe, key), 1, MAX_GAMES)


def check_before_training(rules: Rules, recipe: Recipe) -> None:
    """Agents are checked by name alone, because loading one can mean a long solve."""
    check_games(recipe)
    if recipe.opponent and load_game(rules).cooperative:
        raise SettingError(f"{rules.game} is co-operative, so it takes no opponent", "opponent")
    known = agent_names(rules)
    for key, names in ("opponent", [recipe.opponent]), ("pool_baselines", recipe.pool_baselines):
        for name in filter(None, names):
            if name not in known and not os.path.exists(name):  # noqa: PTH110 (Path.exists can raise)
                advice = suggest(name, known)
                raise SettingError(f"no file, folder or agent named {name!r}; {advice}", key)
            if name == "pretrained":
                with inside(key):
                    pretrained_file(rules)


def _algorithm_of(values: Mapping[str, Any]) -> str:
    algorithm: str = lower_case(str(values.get("algorithm", DEFAULT_ALGORITHM)))
    if algorithm not in ALGORITHMS:
        advice = suggest(algorithm, ALGORITHMS)
        raise SettingError(f"unknown algorithm {algorithm!r}; {advice}", "algorithm")
    return algorithm


def _check_fit(rules: Rules, recipe: Recipe) -> None:
    """Refuse a recipe that cannot train on these rules."""
    if recipe.self_play and load_game(rules).cooperative:
        raise SettingError(f"{rules.game} is co-operative, so it has no self_play", "self_play")
    if isinstance(recipe, ValueRecipe):
        if (values := kit_for(rules).values) is None:
            raise SettingError(f"the value learner does not know {rules.game}", "algorithm")
        with inside("algorithm"):
            values.inputs_for(rules)
    if recipe.self_play and isinstance(recipe, PPORecipe) and recipe.memory:
        raise SettingError("self_play cannot be combined with memory", "memory")


def _read(recipe: str | os.PathLike[str]) -> dict[str, Any]:
    if recipe in recipe_names() or not os.path.exists(recipe):  # noqa: PTH110 (Path.exists can raise)
        if (shipped := lower_case(recipe)) in recipe_names():
            return dict(read_mapping(_RECIPES / f"{shipped}.yaml"))
        name = os.fspath(recipe)
        raise FoxError(f"no recipe or file named {name!r}; {suggest(name, recipe_names())}")
    values = read_mapping(Path(recipe))
    with naming_source(values):
        if runs_code(opponent := str(folded(values).get("opponent"))):
            fix = f"remove its opponent and pass --opponent {opponent}"
            raise SettingError(f"a file may not name code to run; {fix}", "opponent")
    return values


def _default_recipe(rules: Rules, algorithm: str) -> tuple[str | None, dict[str, Any]]:
    """The game's recipe, with that of the preset that the user started from on top."""
    source, values = None, dict[str, Any]()
    for name in dict.fromkeys([rules.game, starting_preset(rules) or rules.game]):
        if (path := _RECIPES / algorithm / f"{name}.yaml").exists():
            source, values = name, values | read_mapping(path)
    return source, values

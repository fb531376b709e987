"""Finding a recipe, putting it on top of the defaults, and checking it against the rules."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from fox_agents.kits import kit_for
from fox_agents.registry import agent_names, respelt, runs_code
from fox_agents.shipped import SHIPPED, shipped_file
from fox_agents.trained.move_scorer import move_features
from fox_envs import FoxError
from fox_envs.catalog import starting_preset
from fox_envs.errors import SettingError, suggest
from fox_envs.rule_lists import first_game, load_any_rules
from fox_envs.rule_sets import AnyRules, AnyRulesLike, RuleSets, members_of
from fox_envs.settings.documents import Document, folded, inside, naming_source
from fox_envs.settings.files import CONFIGS, parse_yaml, read_mapping, to_yaml
from fox_envs.settings.validation import check_version, checked_number, lower_case
from fox_train.evaluation.evaluate import MAX_GAMES
from fox_train.runs.algorithms import load_algorithm
from fox_train.runs.recipe import (
    AGENT_KEYS,
    ALGORITHMS,
    DEFAULT_ALGORITHM,
    ForeignRecipe,
    PPORecipe,
    Recipe,
    StrongPPORecipe,
    ValueRecipe,
)
from fox_train.runs.recipe_keys import check_keys

_RECIPES = CONFIGS / "recipes"
_TYPES = "use int, float, bool, str, a Literal of words, or a list or dict of one of them"

RecipeLike: TypeAlias = Recipe | str | os.PathLike[str] | Mapping[str, Any]


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _RECIPES.glob("*.yaml"))


def load_recipe(
    rules: AnyRulesLike, recipe: RecipeLike | None = None, /, **overrides: Any
) -> Recipe:
    """The algorithm's default recipe for these rules, with `recipe` and then keywords on top.

    `recipe` is the name of a shipped recipe, a YAML path or a mapping. The keyword `algorithm` may
    also be a `Learner` class, or `module:Class`.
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
    rules, overrides = load_any_rules(rules), folded(overrides)
    with naming_source(given, overridden=overrides):
        values = folded(given) | overrides
        check_version(values.get("version", 1))
        named = values.get("algorithm", DEFAULT_ALGORITHM)
        if "algorithm" not in overrides:
            refuse_code("algorithm", named)
        with inside("algorithm"):
            name, kind, learner = load_algorithm(named)
        # A user's own key may have capitals.
        spelling = folded({key: key for key in kind.model_fields})
        values = {spelling.get(key, key): value for key, value in values.items()}
        check_keys(values, name, kind)
        source, defaults = _default_recipe(rules, name)
        found = kind.from_mapping(defaults | values | {"algorithm": name})
        found._learner = learner
        if isinstance(recipe, Recipe):
            found._defaults_of = recipe.defaults_of
        elif defaults.keys() - values.keys():
            found._defaults_of = source
        pool = [respelt(each, rules) for each in found.pool_baselines]
        agents = {key: respelt(getattr(found, key), rules) for key in AGENT_KEYS}
        partner = [respelt(each, rules) for each in found.partner]
        found = found.model_copy(update={**agents, "pool_baselines": pool, "partner": partner})
        _check_fit(rules, found)
        if learner is not None:
            _check_storable(found)
        # A stored run's opponent may be long gone, and its recipe comes as a mapping.
        if isinstance(recipe, str | os.PathLike) and not overrides.keys() & {
            *AGENT_KEYS,
            "partner",
        }:
            check_before_training(rules, found)
    return found


def stored_recipe(rules: AnyRules, values: Mapping[str, Any]) -> Recipe:
    """A run's recipe, to report on. It runs no learner's code."""
    if lower_case(values.get("algorithm", DEFAULT_ALGORITHM)) in list(ALGORITHMS):
        return load_recipe(rules, values)
    with naming_source(values):
        if isinstance(values, Document) and "settings" in values and "envs" not in values:
            # A Tracker's settings have no schema to tell text from a number.
            values = values | {"settings": values.with_quotes("settings")}
        return ForeignRecipe.from_mapping(values)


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


def check_before_training(rules: AnyRules, recipe: Recipe) -> None:
    """Agents are checked by name alone, because loading one can mean a long solve."""
    check_games(recipe)
    if recipe.opponent and first_game(rules).cooperative:
        raise SettingError(f"{rules.game} is co-operative, so it takes no opponent", "opponent")
    known = agent_names(rules)
    single = [(key, [getattr(recipe, key)]) for key in AGENT_KEYS]
    for key, names in (
        *single,
        ("pool_baselines", recipe.pool_baselines),
        ("partner", recipe.partner),
    ):
        for name in filter(None, names):
            if name not in known and not os.path.exists(name):  # noqa: PTH110 (Path.exists can raise)
                advice = suggest(name, known)
                raise SettingError(f"no file, folder or agent named {name!r}; {advice}", key)
            if name in SHIPPED:
                with inside(key):
                    for each in members_of(rules):
                        shipped_file(name, each)


def _check_storable(recipe: Recipe) -> None:
    """A run that could not read its own recipe back could never be resumed."""
    written = parse_yaml(to_yaml(recipe.to_dict()), "the recipe")
    for key, value in recipe.to_dict().items():
        with contextlib.suppress(FoxError):
            if recipe.model_copy(update={key: written[key]}).to_dict()[key] == value:
                continue
        raise SettingError(f"{key}: its type must read {value!r} back from text; {_TYPES}", key)


def _check_fit(rules: AnyRules, recipe: Recipe) -> None:
    """Refuse a recipe that cannot train on these rules."""
    if recipe.self_play and first_game(rules).cooperative:
        raise SettingError(f"{rules.game} is co-operative, so it has no self_play", "self_play")
    if recipe.partner and not first_game(rules).cooperative:
        raise SettingError(f"{rules.game} is not co-operative, so it takes no partner", "partner")
    if len(recipe.partner) not in (0, 1, others := rules.players - 1):
        raise SettingError(f"give one partner, or one for each of {others} seats", "partner")
    if isinstance(recipe, ValueRecipe):
        if isinstance(rules, RuleSets) or recipe.partner:
            raise SettingError(
                f"{recipe.algorithm} learns one rule set without partners; use strong-ppo",
                "algorithm",
            )
        if (values := kit_for(rules).values) is None:
            raise SettingError(f"the value learner does not know {rules.game}", "algorithm")
        with inside("algorithm"):
            values.inputs_for(rules)
        with inside("depth"):
            checked_number("depth", getattr(recipe, "depth", 0), 0, values.deepest)
    if isinstance(recipe, StrongPPORecipe):
        with inside("algorithm"):
            move_features(rules)
    if recipe.self_play and isinstance(recipe, PPORecipe) and recipe.memory:
        raise SettingError("self_play cannot be combined with memory", "memory")


def _read(recipe: str | os.PathLike[str]) -> dict[str, Any]:
    # Users had files of these names before they were shipped.
    is_own = recipe in ("quick", "strong-ppo") and Path(recipe).is_file()
    if (recipe in recipe_names() and not is_own) or not os.path.exists(recipe):  # noqa: PTH110 (Path.exists can raise)
        if (shipped := lower_case(recipe)) in recipe_names():
            return dict(read_mapping(_RECIPES / f"{shipped}.yaml"))
        name = os.fspath(recipe)
        raise FoxError(f"no recipe or file named {name!r}; {suggest(name, recipe_names())}")
    values = read_mapping(Path(recipe))
    with naming_source(values):
        for key in ("algorithm", "partner", *AGENT_KEYS):
            refuse_code(key, folded(values).get(key))
    return values


def _default_recipe(rules: AnyRules, algorithm: str) -> tuple[str | None, dict[str, Any]]:
    """The game's recipe, with that of the preset that the user started from on top."""
    source, values = None, dict[str, Any]()
    preset = None if isinstance(rules, RuleSets) else starting_preset(rules)
    for name in dict.fromkeys([rules.game, preset or rules.game]):
        if (path := _RECIPES / algorithm / f"{name}.yaml").exists():
            source, values = name, values | read_mapping(path)
    return source, values

"""The registered games and presets, and the way from a user's `rules` argument to a game."""

import contextlib
import difflib
import functools
import importlib.metadata
import os
import pkgutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import gymnasium
import pettingzoo
from gymnasium.envs.registration import get_env_id, parse_env_id

from fox_envs.engine.game import Game
from fox_envs.errors import FoxError, RulesError, SettingError, suggest
from fox_envs.settings.documents import folded, naming_source
from fox_envs.settings.files import CONFIGS, read_mapping
from fox_envs.settings.rules import Rules, observing
from fox_envs.settings.validation import check_version, lower_case

RulesLike: TypeAlias = Rules | str | os.PathLike[str] | Mapping[str, Any]

_PRESETS = CONFIGS / "rules"
_entry_points: dict[str, str] = {}
_gymnasium_ids: dict[str, str] = {}
#: By a family's name: the `module:function` that draws a member of it.
FAMILIES: dict[str, str] = {}
#: The key of a mapping that holds many rule sets.
LIST_KEY = "rule_sets"
ONLY_ONE = "this takes one rule set, not a list"
#: Rises with any change to prompts or to how replies are read, and the text ids rise with it.
TEXT_VERSION = 1


def register_game(name: str, entry_point: str, *, gymnasium_id: str, pettingzoo_id: str) -> None:
    """Make the `Game` subclass at `module:Class` known to `load_rules` and to both registries."""
    _entry_points[name] = entry_point
    _gymnasium_ids[name] = gymnasium_id
    adapters = "fox_envs.adapters"
    gymnasium.register(
        gymnasium_id,
        entry_point=f"{adapters}.gym_env:FoxEnv",
        vector_entry_point=f"{adapters}.vector_env:FoxVectorEnv",
        kwargs={"game": name},
    )
    namespace, stem, version = parse_env_id(gymnasium_id)
    text_id = get_env_id(namespace, f"{stem}Text", (version or 0) + TEXT_VERSION)
    gymnasium.register(text_id, f"{adapters}.text_env:FoxTextEnv", kwargs={"game": name})
    for kind, adapter in (
        ("aec", "aec_env:FoxAECEnv"),
        ("parallel", "parallel_env:FoxParallelEnv"),
    ):
        pettingzoo.register(kind, pettingzoo_id, f"{adapters}.{adapter}", kwargs={"game": name})


def gymnasium_id(rules: Rules) -> str:
    return _gymnasium_ids[rules.game]


def game_names() -> list[str]:
    return list(dict.fromkeys([*_entry_points, *installed_games()]))


@functools.cache
def installed_games() -> dict[str, importlib.metadata.EntryPoint]:
    """Those of other packages, by name. Loading one registers it."""
    return {point.name: point for point in importlib.metadata.entry_points(group="fox_envs.games")}


def preset_names() -> list[str]:
    """The built-in rule sets, which `fox rules` lists."""
    return sorted(path.stem for path in _PRESETS.glob("*.yaml"))


def preset_description(name: str) -> str:
    """The comment that opens its file."""
    first_line = (_PRESETS / f"{name}.yaml").read_text(encoding="utf-8").partition("\n")[0]
    return first_line.removeprefix("# ")


def load_rules(rules: RulesLike | None = None, /, **overrides: Any) -> Rules:
    """Rules from a preset name, a YAML path or a mapping, with keywords on top.

    Keys left out take the standard game's value.
    """
    if isinstance(rules, Rules) and not overrides:
        return rules
    try:
        values, overrides = given_values(rules), folded(overrides)
        with naming_source(values, overridden=overrides):
            return overridden(rules if isinstance(rules, Rules) else values, overrides)
    except FoxError as error:
        raise RulesError(str(error)) from None


def overridden(start: Rules | Mapping[str, Any], overrides: Mapping[str, Any]) -> Rules:
    """As `rules_of`, but the rules remember what they started from."""
    values, earlier = given_values(start), getattr(start, "_before_overrides", None)
    loaded = rules_of(values, overrides)
    if overrides:
        loaded._before_overrides = earlier or dict(values)
    return loaded


def equal_preset(rules: Rules) -> str | None:
    return next((name for name in preset_names() if _preset(name) == rules), None)


def rules_label(rules: Rules) -> str:
    """The name of the preset that these rules equal, or else their game and hash."""
    if rules.observe_rules and (preset := equal_preset(observing(rules, False))):
        return f"{preset}-observed"
    return equal_preset(rules) or f"{rules.game}-{rules.hash[:8]}"


def changes_from_standard(rules: Rules) -> str:
    standard = load_rules(game=rules.game).to_dict()
    return ", ".join(
        f"{key}: {str(value).lower()}" if isinstance(value, int) else key
        for key, value in rules.to_dict().items()
        if value != standard.get(key)
    )


def starting_preset(rules: Rules) -> str | None:
    """The preset that these rules equal, or else the one that they equalled before any override."""
    if (equal := equal_preset(rules)) is None and rules._before_overrides:
        with contextlib.suppress(FoxError):  # Only the overrides may have made them valid.
            return equal_preset(rules_of(rules._before_overrides, {"game": rules.game}))
    return equal


@functools.cache
def _preset(name: str) -> Rules:
    return load_rules(name)


def rules_of(values: Mapping[str, Any], overrides: Mapping[str, Any] | None = None) -> Rules:
    """Its faults are `SettingError`s, for the caller to find in a file."""
    given = folded(values)
    merged = {**given, **(overrides or {})}
    check_version(merged.get("version", 1))
    if LIST_KEY in merged:
        raise FoxError(ONLY_ONE)
    name = lower_case(merged.get("game"))
    if name is None and (typos := difflib.get_close_matches("game", merged, n=1, cutoff=0.7)):
        raise SettingError(f"unknown key {typos[0]!r}; did you mean 'game'?", typos[0])
    if lower_case(given.get("game", name)) != name:
        raise FoxError(f"these rules are for {given['game']!r}, not {name!r}")
    return game_type(name).rules_type.from_mapping(merged | {"game": name})


def load_game(rules: RulesLike | None = None, /, **overrides: Any) -> Game[Any]:
    """The compiled form of the rules that `load_rules` gives for the same arguments."""
    loaded = load_rules(rules, **overrides)
    return game_type(loaded.game).of(loaded)


def game_type(name: object) -> type[Game[Any]]:
    if name is None:
        raise FoxError(f"the key 'game' is missing; choose from {', '.join(game_names())}")
    if isinstance(name, str) and name not in _entry_points and name in installed_games():
        point = installed_games()[name]
        try:
            point.load()
        except ImportError as error:
            raise FoxError(f"the installed game {name!r} cannot be loaded: {error}") from None
        if name not in _entry_points:
            raise FoxError(f"importing {point.value} should call register_game({name!r}, ...)")
    if not isinstance(name, str) or name not in _entry_points:
        raise SettingError(f"unknown game {name!r}; {suggest(str(name), game_names())}", "game")
    found: type[Game[Any]] = pkgutil.resolve_name(_entry_points[name])
    return found


def names_a_file(name: str, folder: Path = Path()) -> bool:
    """A built-in name, in any letter case, comes before a file of that name, which is `./NAME`."""
    if not name or not os.path.exists(folder / name):  # noqa: PTH110 (Path.exists can raise)
        return False
    spelt = lower_case(name)
    return spelt not in preset_names() + game_names() and not _is_split(spelt)


def _is_split(name: str) -> bool:
    return name.partition(":")[0].strip() in FAMILIES


def given_values(rules: object) -> Mapping[str, Any]:
    """The keys that a `rules` argument stands for."""
    if rules is None:
        return {}
    if isinstance(rules, Rules):
        return rules.to_dict()
    if isinstance(rules, Sequence) and not isinstance(rules, str | bytes):
        # `RuleSets` know a shorter form, which an endless split needs.
        return rules.to_dict() if hasattr(rules, "to_dict") else {LIST_KEY: list(rules)}
    if isinstance(rules, Mapping):
        return rules
    if isinstance(rules, os.PathLike):
        return read_mapping(Path(rules))
    if not isinstance(rules, str):
        raise FoxError(
            f"rules should be a preset name, a YAML path or a mapping, not {type(rules).__name__}"
        )
    if names_a_file(rules):
        return read_mapping(Path(rules))
    if (name := lower_case(rules)) in preset_names():
        return dict(read_mapping(_PRESETS / f"{name}.yaml"))
    if name in game_names():
        return {"game": name}
    if _is_split(name):
        return {LIST_KEY: name}
    known = dict.fromkeys(preset_names() + game_names() + [f"{each}:test" for each in FAMILIES])
    raise FoxError(f"no preset or file named {rules!r}; {suggest(name, known)}")

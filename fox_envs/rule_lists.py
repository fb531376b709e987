"""From a user's `rules` argument to its `RuleSets`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from fox_envs.catalog import (
    LIST_KEY,
    game_type,
    given_values,
    load_game,
    load_rules,
    names_a_file,
    overridden,
)
from fox_envs.engine.game import Game
from fox_envs.engine.shapes import require_same_shape
from fox_envs.errors import FoxError, RulesError, SettingError
from fox_envs.families import Split
from fox_envs.rule_sets import RuleSets, RuleSetsLike
from fox_envs.settings.documents import Document, folded, inside, naming_source
from fox_envs.settings.rules import Rules
from fox_envs.settings.validation import check_version, checked_flag


def load_rule_sets(rules: RuleSetsLike | None = None, /, **overrides: Any) -> RuleSets:
    """As `load_rules`, but a list or a family's split is taken too. A list of one is that one."""
    if isinstance(rules, RuleSets) and _changes_nothing(rules.first, overrides):
        return rules
    if isinstance(rules, RuleSets) and not rules.is_list:
        rules = rules.first
    if isinstance(rules, Rules):
        return RuleSets([load_rules(rules, **overrides)])
    try:
        values = given_values(rules)
        with naming_source(values, overridden=(overrides := folded(overrides))):
            beside = values.folder if isinstance(values, Document) else Path()
            loaded = rule_sets_of(values, overrides, beside)
    except FoxError as error:
        raise RulesError(str(error)) from None
    if name := _name_of(rules):
        changes = ", ".join(f"{key}={_as_written(value)}" for key, value in overrides.items())
        loaded.typed = name + f" with {changes}" * bool(changes)
    return loaded


def rules_to_play(rules: RuleSetsLike, observe_rules: bool) -> RuleSets:
    """A function's `observe_rules=False` is its default, so it leaves the rules' own key alone."""
    if not checked_flag("observe_rules", observe_rules):
        return load_rule_sets(rules)
    shown = load_rule_sets(rules, observe_rules=True)
    shown.typed = getattr(rules, "typed", _name_of(rules))
    return shown


def _as_written(value: object) -> str:
    """YAML from `--set` arrives as text, whose quotes the user never typed."""
    return f"[{', '.join(map(_as_written, value))}]" if isinstance(value, list) else str(value)


def _name_of(rules: object) -> str:
    return os.fspath(rules) if isinstance(rules, str | os.PathLike) else ""


def rule_sets_of(
    values: Mapping[str, Any], overrides: Mapping[str, Any], beside: Path = Path()
) -> RuleSets:
    """Its faults are `SettingError`s, for the caller to find in a file in the folder `beside`."""
    if LIST_KEY not in (shared := folded(values)):
        return RuleSets([overridden(values, overrides)])
    check_version(shared.get("version", 1))
    entries = shared.pop(LIST_KEY)
    if isinstance(entries, str):
        with inside(LIST_KEY):
            split = Split.named(entries)
        return RuleSets.of_split(split, {**shared, **overrides})
    if not isinstance(entries, Sequence) or not entries:
        wanted = "a list of one or more rule sets, or a split such as race-tracks:test"
        raise SettingError(f"{LIST_KEY} should be {wanted}", LIST_KEY)
    members: list[Rules] = []
    for place, entry in enumerate(entries):
        try:
            members += (_member(each, shared, overrides) for each in _unfolded(entry, beside))
        except FoxError as error:
            where = error.where if isinstance(error, SettingError) else ()
            is_own = isinstance(entry, Mapping) and where and where[0] in folded(entry)
            if is_own or not where or where[0] not in {**shared, **overrides}:
                where = (LIST_KEY, place, *where)
            raise SettingError(f"rule set {place}: {error}", *where) from None
    first = load_game(members[0])
    for place, rules in enumerate(members[1:], start=1):
        with inside(LIST_KEY, place):
            # Not through `load_game`, whose few places are for the games in play.
            require_same_shape(first, game_type(rules.game)(rules), f"rule sets 0 and {place}")
    return RuleSets(members)


def found_beside(entry: Any, folder: Path) -> Any:
    """A file that another names is looked for beside that one first."""
    return folder / entry if isinstance(entry, str) and names_a_file(entry, folder) else entry


def _unfolded(entry: Any, beside: Path) -> Iterable[Any]:
    """A split in a list stands for its members."""
    entry = found_beside(entry, beside)
    if isinstance(entry, str) and ":" in entry and not names_a_file(entry):
        entry = load_rule_sets(entry)
    return entry if isinstance(entry, RuleSets) else [entry]


def _member(entry: Any, shared: Mapping[str, Any], overrides: Mapping[str, Any]) -> Rules:
    if isinstance(entry, Mapping):
        return overridden({**shared, **folded(entry)}, overrides)
    changes = {**shared, **overrides}
    if isinstance(entry, Rules) and _changes_nothing(entry, changes):
        return entry
    return overridden(entry if isinstance(entry, Rules) else given_values(entry), changes)


def _changes_nothing(rules: Rules, overrides: Mapping[str, Any]) -> bool:
    """For the two keys that environments pass, which all of a list share. It saves validating."""
    return all(
        pair in (("game", rules.game), ("observe_rules", rules.observe_rules))
        for pair in overrides.items()
    )


def first_game(rules: RuleSetsLike | None) -> Game[Any]:
    return load_rule_sets(rules).first_game

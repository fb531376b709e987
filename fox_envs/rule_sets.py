"""Many rule sets that stand where one does, and the way to them from a user's argument."""

import functools
import hashlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, overload

from fox_envs.catalog import (
    LIST_KEY,
    RulesLike,
    game_type,
    given_values,
    load_game,
    load_rules,
    names_a_file,
    overridden,
    rules_label,
)
from fox_envs.engine.game import Game
from fox_envs.errors import FoxError, RulesError, SettingError
from fox_envs.families import TEST, Split
from fox_envs.settings.documents import Document, folded, inside, naming_source
from fox_envs.settings.files import to_yaml
from fox_envs.settings.rules import Rules
from fox_envs.settings.validation import check_version

# Enough of an endless split to tell which keys its members share.
_SAMPLE = 32


class RuleSets(Sequence[Rules]):
    """Rule sets of one game and one shape. A key that all share is an attribute, as of `Rules`."""

    def __init__(
        self,
        members: Sequence[Rules],
        split: Split | None = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> None:
        #: Of an endless split, only the first few.
        self.members = tuple(members)
        #: What they are of a family, if the user named them so, and the keys put on top.
        self.split, self._overrides = split, dict(overrides or {})

    @classmethod
    def of_split(cls, split: Split, overrides: Mapping[str, Any]) -> "RuleSets":
        members = (
            itertools.islice(split.stream(0), _SAMPLE) if split.is_endless else split.members()
        )
        changed = [overridden(rules, overrides) if overrides else rules for rules in members]
        # As the rules spell them, so that equal lists are stored alike.
        spelt = changed[0].model_dump(mode="json", include={*overrides} - {"game", "version"})
        return cls(changed, split, spelt)

    @property
    def is_endless(self) -> bool:
        return self.split is not None and self.split.is_endless

    def page(self, first: int, count: int) -> list[Rules]:
        """A run of an endless split."""
        assert self.split is not None
        members = itertools.islice(self.split.stream(first), count)
        return [load_rules(rules, **self._overrides) for rules in members]

    def held_out(self) -> "RuleSets":
        """What an agent that learnt these is judged on: a family's test split, or else these."""
        if self.split is None or self.split.part == TEST:
            return self
        return self.of_split(Split(self.split.family, TEST), self._overrides)

    @functools.cached_property
    def hash(self) -> str:
        hashes = [rules.hash for rules in self.members] + ["endless"] * self.is_endless
        return hashlib.sha256(" ".join(hashes).encode()).hexdigest()[:16]

    @property
    def label(self) -> str:
        """With a hash, unless a split's name and `observe_rules` say it all."""
        if self.split is None:
            return f"{self.members[0].game}-{len(self)}-rule-sets-{self.hash[:8]}"
        if self._overrides.keys() - {"observe_rules"}:
            return f"{self.split}-{self.hash[:8]}"
        return f"{self.split}" + "-observed" * self.members[0].observe_rules

    def to_dict(self) -> dict[str, Any]:
        """As JSON values that load as the same list. The keys that all share stand once."""
        if self.split is not None:
            about = {"version": 1, "game": self.members[0].game}
            return {**about, **self._overrides, LIST_KEY: str(self.split)}
        keys = [rules.to_dict() for rules in self.members]
        # By their text, because the order of a mapping's keys can matter.
        shared = {
            key: value
            for key, value in keys[0].items()
            if all(repr(each.get(key)) == repr(value) for each in keys)
        }
        own = [{key: each[key] for key in each if key not in shared} for each in keys]
        return {**shared, LIST_KEY: own}

    def to_yaml(self) -> str:
        return to_yaml(self.to_dict())

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key == "members":
            raise AttributeError(key)
        first, *others = (getattr(rules, key) for rules in self.members)
        if any(other != first for other in others):
            raise AttributeError(f"these rule sets differ in {key}")
        return first

    def __len__(self) -> int:
        return len(self._listed())

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Rules]:
        return iter(self._listed())

    @overload
    def __getitem__(self, place: int) -> Rules: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Rules]: ...
    def __getitem__(self, place: int | slice) -> Rules | Sequence[Rules]:
        return self._listed()[place]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSets) and self.hash == other.hash

    def __hash__(self) -> int:
        return hash(self.hash)

    def __repr__(self) -> str:
        return f"<RuleSets: {self.label}>"

    def _listed(self) -> tuple[Rules, ...]:
        if self.is_endless:
            assert self.split is not None
            raise FoxError(
                f"{self.split} has no end; take some, as in {self.split}:100, "
                f"or the held-out {self.split.family}:{TEST}"
            )
        return self.members


AnyRules: TypeAlias = Rules | RuleSets
AnyRulesLike: TypeAlias = RulesLike | Sequence[RulesLike]


def load_any_rules(rules: AnyRulesLike | None = None, /, **overrides: Any) -> AnyRules:
    """As `load_rules`, but a list or a family's split is taken too. A list of one is that one."""
    if isinstance(rules, Rules):
        return load_rules(rules, **overrides)
    if isinstance(rules, RuleSets) and _changes_nothing(rules.members[0], overrides):
        return rules
    try:
        values = given_values(rules)
        with naming_source(values, overridden=(overrides := folded(overrides))):
            beside = values.folder if isinstance(values, Document) else Path()
            return any_rules_of(values, overrides, beside)
    except FoxError as error:
        raise RulesError(str(error)) from None


def rules_to_play(rules: AnyRulesLike, observe_rules: bool) -> AnyRules:
    """A function's `observe_rules=False` is its default, so it leaves the rules' own key alone."""
    return load_any_rules(rules, **{"observe_rules": True} if observe_rules else {})


def any_rules_of(
    values: Mapping[str, Any], overrides: Mapping[str, Any], beside: Path = Path()
) -> AnyRules:
    """Its faults are `SettingError`s, for the caller to find in a file in the folder `beside`."""
    if LIST_KEY not in (shared := folded(values)):
        return overridden(values, overrides)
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
    if len(members) == 1:
        return members[0]
    first = load_game(members[0])
    for place, rules in enumerate(members):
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
        entry = load_any_rules(entry)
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


def require_same_shape(first: Game[Any], other: Game[Any], both: str) -> None:
    """Observations and actions must mean the same under all the rule sets of a list."""
    if type(first) is not type(other):
        raise FoxError(f"{both} are for different games: {first.rules.game}, {other.rules.game}")
    ours, theirs = _sizes(first), _sizes(other)
    if part := next((key for key in ours | theirs if ours.get(key) != theirs.get(key)), None):
        before, after = first.rules.to_dict(), other.rules.to_dict()
        keys = [key for key in before | after if before.get(key) != after.get(key)]
        raise FoxError(
            f"{both} have different shapes: {part} is {ours.get(part, 0)} in one and "
            f"{theirs.get(part, 0)} in the other (they differ in {', '.join(keys)})"
        )


def _sizes(game: Game[Any]) -> dict[str, int]:
    fields = {f"the length of the observation's {f.name!r}": f.size for f in game.layout.fields}
    actions = {f"the number of {each.name!r} actions": each.size for each in game.action_groups()}
    return {"the number of players": game.rules.players} | fields | actions


def members_of(rules: AnyRules) -> tuple[Rules, ...]:
    return rules.members if isinstance(rules, RuleSets) else (rules,)


def first_game(rules: AnyRulesLike | None) -> Game[Any]:
    """For what all the rule sets of a list share: the game, its seats and its spaces."""
    return load_game(members_of(load_any_rules(rules))[0])


def held_out(rules: AnyRules) -> AnyRules:
    return rules.held_out() if isinstance(rules, RuleSets) else rules


def any_label(rules: AnyRules) -> str:
    return rules.label if isinstance(rules, RuleSets) else rules_label(rules)

"""The rule sets of a task: one, a list, or a family's split."""

import functools
import hashlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias, overload

from fox_envs.catalog import (
    LIST_KEY,
    ONLY_ONE,
    RulesLike,
    load_game,
    load_rules,
    overridden,
    rules_label,
)
from fox_envs.engine.game import Game
from fox_envs.errors import FoxError, RulesError
from fox_envs.families import TEST, Split
from fox_envs.settings.files import to_yaml
from fox_envs.settings.rules import Rules

# Enough of an endless split to tell which keys its members share.
_SAMPLE = 32


class RuleSets(Sequence[Rules]):
    """Of one game and one shape. A lone rule set keeps its own hash, label and keys."""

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
        #: What the user called them, if that was a name or a path.
        self.typed = ""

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
    def first(self) -> Rules:
        return self.members[0]

    @property
    def first_game(self) -> Game[Any]:
        """For what they all share: the seats, the spaces and the ways to end."""
        return load_game(self.first)

    @property
    def is_list(self) -> bool:
        return self.split is not None or len(self.members) > 1

    @property
    def is_endless(self) -> bool:
        return self.split is not None and self.split.is_endless

    def only(self) -> Rules:
        if self.is_list:
            raise RulesError(ONLY_ONE)
        return self.first

    def for_users(self) -> "Rules | RuleList":
        """What a `rules` attribute holds."""
        return RuleList(self.members, self.split, self._overrides) if self.is_list else self.first

    def page(self, first: int, count: int) -> list[Rules]:
        """A run of an endless split."""
        assert self.split is not None
        members = itertools.islice(self.split.stream(first), count)
        return [load_rules(rules, **self._overrides) for rules in members]

    def held_out(self) -> "RuleSets":
        """What an agent that learnt these is judged on: a family's test split, or else these."""
        if self.split is None or self.split.part == TEST:
            return self
        twin = self.of_split(Split(self.split.family, TEST), self._overrides)
        twin.typed = self.typed
        return twin

    @functools.cached_property
    def hash(self) -> str:
        if not self.is_list:
            return self.first.hash
        hashes = [rules.hash for rules in self.members] + ["endless"] * self.is_endless
        return hashlib.sha256(" ".join(hashes).encode()).hexdigest()[:16]

    @property
    def label(self) -> str:
        """With a hash, unless a split's name and `observe_rules` say it all."""
        if not self.is_list:
            return rules_label(self.first)
        if self.split is None:
            return f"{self.first.game}-{len(self)}-rule-sets-{self.hash[:8]}"
        if self._overrides.keys() - {"observe_rules"}:
            return f"{self.split}-{self.hash[:8]}"
        return f"{self.split}" + "-observed" * self.first.observe_rules

    @property
    def folder_label(self) -> str:
        """Windows allows no colon in a name."""
        return self.label.replace(":", "-")

    def to_dict(self) -> dict[str, Any]:
        """As JSON values that load as the same list. The keys that all share stand once."""
        if not self.is_list:
            return self.first.to_dict()
        if self.split is not None:
            about = {"version": 1, "game": self.first.game}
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

    def __len__(self) -> int:
        return len(self.require_an_end())

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Rules]:
        return iter(self.require_an_end())

    @overload
    def __getitem__(self, place: int) -> Rules: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Rules]: ...
    def __getitem__(self, place: int | slice) -> Rules | Sequence[Rules]:
        return self.require_an_end()[place]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSets) and self.hash == other.hash

    def __hash__(self) -> int:
        return hash(self.hash)

    def __repr__(self) -> str:
        return f"<RuleSets: {self.label}>"

    def require_an_end(self) -> tuple[Rules, ...]:
        """All the members."""
        if self.is_endless:
            assert self.split is not None
            raise FoxError(
                f"{self.split} has no end; take some, as in {self.split}:100, "
                f"or the held-out {self.split.family}:{TEST}"
            )
        return self.members


class RuleList(RuleSets):
    """A list as users get it: a key that all its rule sets share is an attribute."""

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key == "members":
            raise AttributeError(key)
        first, *others = (getattr(rules, key) for rules in self.members)
        if any(other != first for other in others):
            raise AttributeError(f"these rule sets differ in {key}")
        vars(self)[key] = first  # so that a long list is gone through once
        return first


RuleSetsLike: TypeAlias = RulesLike | Sequence[RulesLike]

"""Seeded families of rule sets: an endless split to train on, and 100 that are held out."""

import itertools
import pkgutil
import random
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeVar

from fox_envs.catalog import FAMILIES, load_rules, rules_of
from fox_envs.errors import FoxError, RulesError, suggest
from fox_envs.settings.rules import Rules
from fox_envs.settings.validation import checked_number, lower_case

T = TypeVar("T")

TRAIN, TEST = "train", "test"
HELD_OUT = 100
#: A longer list takes minutes and gigabytes, and the endless split does its job.
LONGEST_LIST = 100_000
_HELD_OUT_ONE_IN = 5


class Luck:
    """Built on `random.random` alone, the one method whose stream Python promises to keep."""

    def __init__(self, seed: str) -> None:
        self._next = random.Random(seed).random

    def one(self, options: Sequence[T]) -> T:
        return options[int(self._next() * len(options))]

    def some(self, options: Sequence[T], count: int) -> list[T]:
        left = list(options)
        return [left.pop(int(self._next() * len(left))) for _ in range(count)]


class Member(NamedTuple):
    keys: dict[str, Any]
    #: Equal for members that are much alike. It decides the split, so none of those is in both.
    kind: str


@dataclass(frozen=True)
class Split:
    family: str
    part: str
    #: None for the whole part.
    count: int | None = None

    @classmethod
    def of(cls, family: Any, part: Any, count: Any) -> Self:
        name, part = lower_case(family), lower_case(part)
        if not isinstance(name, str) or name not in FAMILIES:
            raise FoxError(f"unknown family {family!r}; {suggest(str(name), FAMILIES)}")
        if part not in (TRAIN, TEST):
            raise FoxError(f"the splits of {name} are {name}:{TRAIN} and {name}:{TEST}")
        if count is not None:
            most = HELD_OUT if part == TEST else LONGEST_LIST
            count = checked_number(f"the number of {name}:{part} rule sets", count, 1, most)
        return cls(name, part, None if (part, count) == (TEST, HELD_OUT) else count)

    @classmethod
    def named(cls, text: str) -> Self:
        """From `race-tracks:test` or `race-tracks:train:200`."""
        family, part, count = [*text.split(":", 2), None, None][:3]
        return cls.of(family, part, count)

    def __str__(self) -> str:
        return f"{self.family}:{self.part}" + (f":{self.count}" if self.count else "")

    @property
    def is_endless(self) -> bool:
        return self.part == TRAIN and self.count is None

    def members(self) -> list[Rules]:
        """All are different."""
        found: dict[Rules, None] = {}
        stream = self.stream(0)
        while len(found) < (self.count or HELD_OUT):
            found[next(stream)] = None
        return list(found)

    def stream(self, first: int) -> Iterator[Rules]:
        """From any place on, without end. A rule set may come again."""
        draw = pkgutil.resolve_name(FAMILIES[self.family])
        for number in itertools.count(first):
            luck = Luck(f"{self.family} {self.part} {number}")
            while (member := draw(luck)) is None or _part_of(member.kind) != self.part:
                pass
            yield rules_of(member.keys)


def family(name: str, split: str, count: int | None = None, **overrides: Any) -> list[Rules]:
    """The first `count` rule sets of a family's "train" split, or of the 100 in its "test" split.

    Keywords change a key of them all. As `rules`, the name `"race-tracks:train"` is that split
    without end.
    """
    try:
        chosen = Split.of(name, split, count)
    except FoxError as error:
        raise RulesError(str(error)) from None
    if chosen.is_endless:
        raise RulesError(
            f"{chosen} has no end; give a count, or pass '{chosen}' itself as the rules"
        )
    return [load_rules(rules, **overrides) for rules in chosen.members()]


def _part_of(kind: str) -> str:
    return TRAIN if zlib.crc32(kind.encode()) % _HELD_OUT_ONE_IN else TEST

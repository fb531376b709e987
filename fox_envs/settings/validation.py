"""Immutable, validated settings whose faults are told in one line."""

import hashlib
import operator
import os
import re
import reprlib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from fox_envs.errors import FoxError, SettingError, suggest

_WHOLE_NUMBER = re.compile(r"[+-]?\d{1,30}(_\d{3}){0,9}(\.0{1,2}|(\.\d{1,9})?[eE]\+?\d{1,2})?")


def whole_number(value: Any) -> int:
    """An integer from any usual way to write one: 7, "7", 7.0, "1e6" or "1_000"."""
    if isinstance(value, str) and _WHOLE_NUMBER.fullmatch(value.strip()):
        exact = Decimal(value)
        if exact == int(exact):
            return int(exact)
    elif isinstance(value, float) and value.is_integer():
        return int(value)
    elif not isinstance(value, bool):
        try:
            return operator.index(value)
        except TypeError:
            pass
    raise ValueError(f"should be a whole number, not {reprlib.repr(value)}")


def checked_number(name: str, value: Any, lowest: int, highest: int | None = None) -> int:
    """An argument that must be a whole number within limits."""
    try:
        number = whole_number(value)
    except ValueError as error:
        raise FoxError(f"{name} {error}") from None
    if number < lowest or (highest is not None and number > highest):
        limits = f"at least {lowest}" if highest is None else f"from {lowest} to {highest}"
        raise FoxError(f"{name} should be {limits}, not {number}")
    return number


def checked_flag(name: str, value: Any) -> bool:
    """An argument that must be true or false. The text "false" would count as true."""
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (0, 1):
        raise FoxError(f"{name} should be True or False, not {reprlib.repr(value)}")
    return bool(value)


def checked_path(name: str, value: Any) -> Path:
    """An argument that must name a file or a folder."""
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise FoxError(f"{name} should be a path, not {reprlib.repr(value)}")
    return Path(value)


def check_version(version: Any, readable: int = 1) -> None:
    """This comes before other checks, because a later format may fail any of them."""
    try:
        number = whole_number(version)
    except ValueError:
        number = 0
    if number != readable:
        fix = "; upgrade fox-envs" if number > readable else ""
        problem = f"this release reads format {readable}, not {number or reprlib.repr(version)}"
        raise SettingError(f"version: {problem}{fix}", "version")


def lower_case(value: Any) -> Any:
    """For a word from a fixed list, which people write in any case."""
    return value.strip().lower() if isinstance(value, str) else value


Whole = Annotated[int, BeforeValidator(whole_number)]

#: In `Annotated`, it marks a key that was added after its format's first release.
LATER = object()


class Settings(BaseModel):
    """The base of rules and recipes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    format_version: ClassVar[int] = 1

    version: Whole = Field(default=1, description="Of this file's format")

    @field_validator("version")
    @classmethod
    def _readable_version(cls, version: int) -> int:
        # For the constructor, which does not go through `from_mapping`.
        check_version(version, cls.format_version)
        return version

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        check_version(values.get("version", cls.format_version), cls.format_version)
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            raise _first_problem(error, cls) from None

    def to_dict(self) -> dict[str, Any]:
        """The keys, as JSON values."""
        return self.model_dump(mode="json", exclude=self._unused())

    def digest(self, *without: str, before: str = "", after: str = "") -> str:
        """Of the keys, between two texts. Stored names and checkpoints depend on it."""
        text = before + self._digested(self._unused().union(without)) + after
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def _unused(self) -> set[str]:
        """A `LATER` key at its default is left out, so files and digests stay as they were."""
        return {
            key
            for key, field in type(self).model_fields.items()
            if LATER in field.metadata and getattr(self, key) == field.default
        }

    def _digested(self, without: set[str]) -> str:
        return self.model_dump_json(exclude=without)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        # pydantic's own copy skips validation, and compiled code trusts these values.
        copy = self.from_mapping({**self.to_dict(), **(update or {})})
        for name in self.__private_attributes__:
            setattr(copy, name, getattr(self, name))
        return copy

    def __eq__(self, other: object) -> bool:
        """By the keys alone. Private attributes only tell where the values came from."""
        return type(other) is type(self) and vars(other) == vars(self)


def _first_problem(error: ValidationError, model: type[BaseModel]) -> SettingError:
    """One line on the first fault that pydantic found."""
    problem = error.errors(include_url=False)[0]
    location = problem["loc"]
    if problem["type"] in ("extra_forbidden", "invalid_key"):
        key = str(location[-1])
        return SettingError(f"unknown key {key!r}; {suggest(key, model.model_fields)}", *location)
    inner = problem.get("ctx", {}).get("error")
    if problem["type"] == "value_error":
        cause = str(inner)
    elif problem["type"] == "missing":
        cause = "is missing"
    else:
        wanted = problem["msg"].removeprefix("Input ").replace("valid tuple", "list")
        wanted = wanted.partition(", unable to ")[0]
        cause = f"{wanted}, not {reprlib.repr(problem['input'])}"
    where = ", ".join(f"entry {part + 1}" if isinstance(part, int) else part for part in location)
    return SettingError(
        f"{where}: {cause}" if where else cause,
        *location,
        *getattr(inner, "where", ()),
        together_with=getattr(inner, "together_with", ()),
    )

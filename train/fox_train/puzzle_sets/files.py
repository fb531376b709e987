"""Puzzles as JSON Lines, and the standard set."""

import codecs
import gzip
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, field_validator

from fox_agents.system.files import atomic_file, check_writable
from fox_envs import FoxError
from fox_envs.settings.files import CONFIGS
from fox_envs.settings.validation import Settings, Whole, lower_case

FORMAT_VERSION = 1
#: `standard` is the newest. A set never changes: other puzzles are another version.
STANDARD = {"standard": "standard-v1", "standard-v1": "standard-v1"}
SUFFIX = ".jsonl"
#: Each is for a best move that leads the next best by at least so much.
DIFFICULTIES = {"easy": 0.05, "medium": 0.01, "hard": 0.0}

Puzzle: TypeAlias = dict[str, Any]
PuzzlesLike: TypeAlias = str | os.PathLike[str] | Iterable[Mapping[str, Any]]


class _Move(BaseModel):
    number: Annotated[Whole, Field(ge=0)]
    name: str
    # A solver's rounding may pass the ends.
    value: Annotated[float, Field(ge=-0.001, le=1.001)]


class _Puzzle(Settings):
    """Tools add columns of their own, and users may drop any that a model does not need."""

    model_config = ConfigDict(extra="ignore")

    prompt: Annotated[str, Field(min_length=1)]
    moves: list[_Move]
    game: str | None = None
    kind: str | None = None
    difficulty: str | None = None
    others: str | None = None
    state: str | None = None

    @field_validator("moves")
    @classmethod
    def _offer_a_choice(cls, moves: list[_Move]) -> list[_Move]:
        if len({move.number for move in moves}) < len(moves):
            raise ValueError("two have the same number")
        if len({move.value for move in moves}) < 2:
            raise ValueError("one should have a higher value than another")
        return moves


def standard_name(name: object) -> str | None:
    return STANDARD.get(lower_case(name)) if isinstance(name, str) else None


def standard_file(name: str) -> Path:
    return CONFIGS / "puzzles" / f"{name}{SUFFIX}.gz"


def standard_puzzles(name: str) -> list[Puzzle]:
    return [*map(json.loads, gzip.decompress(standard_file(name).read_bytes()).splitlines())]


def names_puzzles(name: str) -> bool:
    return standard_name(name) is not None or name.lower().endswith(SUFFIX)


def as_line(puzzle: Puzzle) -> bytes:
    return json.dumps(puzzle).encode() + b"\n"


def check_replaceable(path: Path) -> None:
    if path.suffix.lower() != SUFFIX:
        raise FoxError(f"{path}: the name of a file of puzzles ends in {SUFFIX}")
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            # The first is as we write them, with no column of the user's.
            try:
                first = json.loads(file.readline())
                is_ours = first.keys() == {*_Puzzle.model_fields, "id", "rules_hash"}
            except (ValueError, AttributeError, RecursionError):
                is_ours = False
        if not is_ours:
            raise FoxError(f"{path} is not as fox puzzles wrote it, so it stays; choose a new name")
    check_writable(path)


def write_puzzles(path: Path, puzzles: Iterable[Puzzle]) -> None:
    check_replaceable(path)
    with atomic_file(path) as file:
        file.writelines(map(as_line, puzzles))


def load_puzzles(given: PuzzlesLike) -> tuple[str, list[Puzzle]]:
    """What to call them, and the puzzles once they have been checked."""
    if (name := standard_name(given)) is not None:
        label, found = name, dict(enumerate(standard_puzzles(name)))
    elif isinstance(given, str | os.PathLike):
        label, found = str(given), _lines_of(Path(given))
    elif hasattr(given, "itertuples"):  # a pandas frame, which iterates over its headings
        label, found = "puzzles", dict(enumerate(given.to_dict("records")))  # type: ignore[attr-defined]
    elif hasattr(given, "__len__") and not isinstance(given, Mapping):
        label, found = "puzzles", dict(enumerate(given))  # type: ignore[arg-type]
    else:
        raise FoxError(f"expected a list of puzzles, or a file, not a {type(given).__name__}")
    if not found:
        raise FoxError(f"{label}: there is no puzzle")
    checked, is_file = [], name is None and isinstance(given, str | os.PathLike)
    for at, values in found.items():
        try:
            if not isinstance(values, Mapping):
                raise FoxError("a puzzle is an object with a prompt and moves")
            checked.append(_Puzzle.from_mapping(values).to_dict())
        except FoxError as error:
            where = f"{label}, line {at + 1}" if is_file else f"puzzle {at}"
            raise FoxError(f"{where}: {error}") from None
    return label, checked


def _lines_of(path: Path) -> dict[int, Any]:
    try:
        content = path.read_bytes()
        lines = content.decode(json.detect_encoding(content)).split("\n")
    except OSError as error:
        raise FoxError(f"{path}: cannot be read: {error.strerror}") from None
    except ValueError:
        raise FoxError(f"{path}: not Unicode text; save it as UTF-8") from None
    found = {}
    for at, line in enumerate(lines):
        try:
            if line.strip():
                # Files that were joined may each begin with a BOM.
                found[at] = json.loads(line.lstrip(codecs.BOM_UTF8.decode()))
        except (ValueError, RecursionError):
            raise FoxError(
                f"{path}, line {at + 1}: not one whole puzzle as JSON; each takes one line"
            ) from None
    return found

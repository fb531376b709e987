"""A game as a file: its rules, its seed and its actions, from which all else follows."""

import json
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from fox_agents.registry import REPLACED
from fox_envs import FoxError
from fox_envs.engine.chance import LAST_GAME
from fox_envs.settings.validation import LATER, Settings, Whole, check_version

MAX_RECORD_BYTES = 256 * 1024
MAX_ACTIONS = 10_000
PERSON = "person"


class GameRecord(Settings):
    rules: dict[str, Any]
    #: A tool that sorts JSON would renumber the suspects, and so change the game.
    rules_hash: str = ""
    seed: Annotated[Whole, Field(ge=0)]
    #: Which of the seed's games it is.
    game: Annotated[Whole, Field(ge=0, le=LAST_GAME)] = 0
    actions: list[Whole] = Field(max_length=MAX_ACTIONS)
    #: Chance's first moves, if they did not come from this seed.
    outcomes: list[Whole] = Field(default_factory=list)
    #: Who played. A name is only ever looked up among those on offer, and never opened or run.
    seats: Annotated[tuple[str, ...], LATER] = Field(default=(), max_length=8)
    #: Whether a team was several agents, each shown its own answers.
    seats_apart: Annotated[bool, LATER] = False

    @classmethod
    def parse(cls, content: bytes | str) -> Self:
        if len(content) > MAX_RECORD_BYTES:
            raise FoxError(f"larger than a game record's limit of {MAX_RECORD_BYTES // 1024} kB")
        try:
            values = json.loads(content, object_pairs_hook=_without_repeats)
        except json.JSONDecodeError as error:
            raise FoxError(f"not a game record: line {error.lineno}: {error.msg}") from None
        except FoxError:
            raise
        except (ValueError, RecursionError):
            values = None
        if isinstance(values, dict):
            check_version(values.get("version", cls.format_version), cls.format_version)
        if not isinstance(values, dict) or "actions" not in values:
            raise FoxError("not a game record: expected JSON with rules, a seed and actions")
        return cls.from_mapping(values)

    @classmethod
    def read(cls, path: Path) -> Self:
        with path.open("rb") as file:
            return cls.parse(file.read(MAX_RECORD_BYTES + 1))

    def to_json(self) -> str:
        values = self.to_dict().items()
        lines = (f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in values)
        return "{\n" + ",\n".join(lines) + "\n}\n"


def reseated(
    held: Sequence[str], usual: Sequence[str], offered: Container[str]
) -> tuple[list[str], str]:
    """Who holds the seats of a saved game, and a sentence on each holder who is not on offer.

    A person takes such a seat, so that no other agent plays on in its place unasked.
    """
    seats, missing = [*held, *usual[len(held) :]][: len(usual)], []
    for seat, name in enumerate(seats):
        if name != PERSON and name not in offered:
            fate = f"{REPLACED[name]} has replaced" if name in REPLACED else "is not on offer"
            missing.append(f"Player {seat} was {name[:80]!r}, which {fate}.")
            seats[seat] = PERSON
    return seats, " ".join(missing)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise FoxError(f"{key!r} is given twice; remove one")
        values[key] = value
    return values

"""The rule set of Outfoxed!."""

import reprlib
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, WithJsonSchema, field_serializer, field_validator

from fox_envs.errors import FoxError
from fox_envs.games.outfoxed import components
from fox_envs.games.outfoxed.board import parse_board
from fox_envs.games.outfoxed.records import (
    MAX_FACES,
    MAX_ITEMS,
    MAX_PAWS_ON_A_FACE,
    MAX_SUSPECTS,
    MAX_TRACK,
)
from fox_envs.settings.documents import inside
from fox_envs.settings.rules import Rules
from fox_envs.settings.validation import Whole, lower_case, whole_number

EYE: Literal["eye"] = "eye"
MAX_NAME_LENGTH = 40

_Steps = Annotated[Whole, Field(ge=1, le=MAX_TRACK)]
_DECK_SCHEMA = {"type": "object", "additionalProperties": {"type": "array"}}


class Suspect(NamedTuple):
    name: str
    wears: tuple[str, ...]


class OutfoxedRules(Rules):
    game: Literal["outfoxed"] = "outfoxed"
    fox_steps: _Steps = Field(3, description="How far the fox moves on a miss")
    track_length: _Steps = Field(36, description="All lose when the fox has gone this far")
    die: tuple[Literal["eye"] | int, ...] = Field(
        (EYE, EYE, EYE, 1, 1, 2), description="The faces of each die: eye, or a number of paws"
    )
    accuse_unseen: bool = Field(False, description="A face-down suspect may be accused")
    from_memory: bool = Field(False, description="An agent is shown each answer only once")
    board: str = Field(
        components.BOARD, description="Rows of '.', S (start), a to z (paw spaces), F, # and O"
    )
    suspects: Annotated[tuple[Suspect, ...], WithJsonSchema(_DECK_SCHEMA)] = Field(
        tuple(map(Suspect._make, components.SUSPECTS.items())), description="What each one wears"
    )

    @property
    def items(self) -> list[str]:
        """One for each clue marker, in the order of their numbers."""
        return sorted({item for suspect in self.suspects for item in suspect.wears})

    @field_validator("board")
    @classmethod
    def _check_board(cls, text: str) -> str:
        return "".join(f"{row}\n" for row in parse_board(text).rows)

    @field_validator("die", mode="before")
    @classmethod
    def _read_die(cls, faces: Any) -> list[str | int]:
        if not isinstance(faces, list | tuple) or not 1 <= len(faces) <= MAX_FACES:
            raise ValueError(f"should be a list of 1 to {MAX_FACES} faces, such as [eye, 1, 2]")
        paws = sorted(_paws(face) for face in faces if lower_case(face) != EYE)
        return [*[EYE] * (len(faces) - len(paws)), *paws]

    @field_validator("suspects", mode="before")
    @classmethod
    def _read_suspects(cls, deck: Any) -> list[Suspect]:
        if isinstance(deck, tuple) and all(isinstance(card, Suspect) for card in deck):
            deck = dict(deck)
        if not isinstance(deck, Mapping):
            raise ValueError("should map each name to a list of items, such as Ash: [hat, scarf]")
        if not 2 <= len(deck) <= MAX_SUSPECTS:
            raise ValueError(f"a deck has 2 to {MAX_SUSPECTS} suspects, not {len(deck)}")
        suspects: list[Suspect] = []
        for name, wears in deck.items():
            with inside(str(name)):
                suspects.append(_distinct(_suspect(name, wears), suspects))
        items = {item for suspect in suspects for item in suspect.wears}
        if len(items) > MAX_ITEMS:
            raise ValueError(f"at most {MAX_ITEMS} different items, not {len(items)}")
        return suspects

    @field_serializer("suspects")
    def _write_suspects(self, suspects: tuple[Suspect, ...]) -> dict[str, list[str]]:
        return {name: list(wears) for name, wears in suspects}


def _paws(face: Any) -> int:
    try:
        paws = whole_number(face)
    except ValueError:
        paws = 0
    if not 1 <= paws <= MAX_PAWS_ON_A_FACE:
        raise ValueError(
            f"a face is 'eye' or 1 to {MAX_PAWS_ON_A_FACE} paws, not {reprlib.repr(face)}"
        )
    return paws


def _suspect(name: Any, wears: Any) -> Suspect:
    name = _name(name)
    if not isinstance(wears, list | tuple | set | frozenset):
        raise FoxError(f"{name} should wear a list, such as [hat], not {reprlib.repr(wears)}")
    items = sorted(map(_name, wears))
    if len(set(items)) < len(items):
        raise FoxError(f"{name} wears {max(items, key=items.count)!r} twice; remove one")
    return Suspect(name, tuple(items))


def _distinct(suspect: Suspect, others: list[Suspect]) -> Suspect:
    for other in others:
        if other.name == suspect.name:
            raise FoxError(f"two suspects are called {suspect.name!r}; rename one")
        if other.wears == suspect.wears:
            raise FoxError(
                f"{other.name} and {suspect.name} are dressed alike, "
                "so no clue could tell them apart; change an item"
            )
    spellings: dict[str, str] = {}
    for item in (item for each in (*others, suspect) for item in each.wears):
        if (first := spellings.setdefault(item.casefold(), item)) != item:
            raise FoxError(f"{item!r} and {first!r} differ only in case; spell them alike")
    return suspect


def _name(text: Any) -> str:
    # One spelling for each accented letter, and nothing that a terminal would obey.
    name = unicodedata.normalize("NFC", text).strip() if isinstance(text, str) else ""
    if not (1 <= len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise FoxError(
            f"a name is 1 to {MAX_NAME_LENGTH} printable characters, not {reprlib.repr(text)}"
        )
    return name

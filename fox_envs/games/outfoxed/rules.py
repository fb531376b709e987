"""The rule set of Outfoxed!."""

import reprlib
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, field_serializer, field_validator

from fox_envs.games.outfoxed import components
from fox_envs.games.outfoxed.board import parse_board
from fox_envs.games.outfoxed.records import (
    MAX_FACES,
    MAX_ITEMS,
    MAX_PAWS_ON_A_FACE,
    MAX_SUSPECTS,
    MAX_TRACK,
)
from fox_envs.rules import Rules
from fox_envs.validation import Whole, whole_number

EYE: Literal["eye"] = "eye"
MAX_NAME_LENGTH = 40


class Suspect(NamedTuple):
    name: str
    wears: tuple[str, ...]


class OutfoxedRules(Rules):
    game: Literal["outfoxed"] = "outfoxed"
    fox_steps: Annotated[Whole, Field(ge=1, le=MAX_TRACK)] = 3
    track_length: Annotated[Whole, Field(ge=1, le=MAX_TRACK)] = 36
    die: tuple[Literal["eye"] | int, ...] = (EYE, EYE, EYE, 1, 1, 2)
    accuse_unseen: bool = False
    from_memory: bool = False
    board: str = components.BOARD
    suspects: tuple[Suspect, ...] = tuple(map(Suspect._make, components.SUSPECTS.items()))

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
        paws = sorted(_paws(face) for face in faces if face != EYE)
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
        suspects = [_suspect(name, wears) for name, wears in deck.items()]
        for number, suspect in enumerate(suspects):
            for earlier in suspects[:number]:
                if earlier.name == suspect.name:
                    raise ValueError(f"two suspects are called {suspect.name!r}")
                if earlier.wears == suspect.wears:
                    raise ValueError(
                        f"{earlier.name} and {suspect.name} are dressed alike, "
                        "so no clue could tell them apart"
                    )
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
        raise ValueError(f"{name} should wear a list, such as [hat], not {reprlib.repr(wears)}")
    items = sorted(map(_name, wears))
    if len(set(items)) < len(items):
        raise ValueError(f"{name} wears {max(items, key=items.count)!r} twice")
    return Suspect(name, tuple(items))


def _name(text: Any) -> str:
    # One spelling for each accented letter, and nothing that a terminal would obey.
    name = unicodedata.normalize("NFC", text).strip() if isinstance(text, str) else ""
    if not (1 <= len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise ValueError(
            f"a name is 1 to {MAX_NAME_LENGTH} printable characters, not {reprlib.repr(text)}"
        )
    return name

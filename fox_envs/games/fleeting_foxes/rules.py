"""The rule set of Fleeting Foxes."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from fox_envs.errors import SettingError
from fox_envs.games.fleeting_foxes.records import MAX_FACES, MAX_FOXES, MAX_PIPS, MAX_SQUARES
from fox_envs.settings.rules import Rules
from fox_envs.settings.validation import Whole

# How far each kind of square moves a fox that lands on it.
SQUARE_BONUS = {".": 0, "E": 2, "H": -2}

Die = tuple[Annotated[Whole, Field(ge=1, le=MAX_PIPS)], ...]


class RaceRules(Rules):
    game: Literal["fleeting-foxes"] = "fleeting-foxes"
    neutral_fox: bool = Field(False, description="With three players, a fourth fox runs unowned")
    track: str = Field(
        "...E..H....E..H....E..H.", description="A loop of '.', E (eggs) and H (hunter)"
    )
    hen_start: Whole = Field(12, description="The hen's first square; the foxes start on 0")
    fox_die: Die = Field((1, 2, 3, 4, 5, 6), description="The faces of each fox die")
    hen_die: Die = Field((2, 2, 3, 3, 4, 4), description="The faces of the hen's die")

    @property
    def foxes(self) -> int:
        return 3 if self.players == 3 and not self.neutral_fox else MAX_FOXES

    @property
    def fox_faces(self) -> list[int]:
        """The different numbers on the fox die."""
        return sorted(set(self.fox_die))

    @property
    def period(self) -> int:
        """The track repeats itself after this many squares."""
        return (self.track * 2).index(self.track, 1)

    def owner(self, fox: int) -> int | None:
        return None if self.neutral_fox and fox == MAX_FOXES - 1 else fox % self.players

    def foxes_from(self, seat: int) -> list[int]:
        """The foxes as a seat counts them: its first fox, on by number, the neutral one last."""
        owned = self.foxes - self.neutral_fox
        return [(seat + place) % owned for place in range(owned)] + [owned] * self.neutral_fox

    @field_validator("fox_die", "hen_die")
    @classmethod
    def _check_die(cls, faces: tuple[int, ...]) -> tuple[int, ...]:
        if not 1 <= len(faces) <= MAX_FACES:
            raise ValueError(f"a die has 1 to {MAX_FACES} faces, not {len(faces)}")
        return tuple(sorted(faces))

    @field_validator("track")
    @classmethod
    def _check_track(cls, track: str) -> str:
        track = track.strip().replace("e", "E").replace("h", "H")
        if not 2 <= len(track) <= MAX_SQUARES:
            raise ValueError(f"a track has 2 to {MAX_SQUARES} squares, not {len(track)}")
        for square, kind in enumerate(track):
            if kind not in SQUARE_BONUS:
                raise ValueError(f"square {square} is {kind!r}; use '.', E (eggs) or H (hunter)")
        if track[0] != ".":
            raise ValueError("square 0, where the foxes start, must be plain")
        for square, kind in enumerate(track):
            target = (square + SQUARE_BONUS[kind]) % len(track)
            if kind != "." and track[target] != ".":
                raise ValueError(
                    f"the {kind} on square {square} leads onto the {track[target]} on square "
                    f"{target}; a special square must lead to a plain one"
                )
        return track

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.neutral_fox and self.players != 3:
            raise SettingError(f"neutral_fox needs 3 players, not {self.players}", "neutral_fox")
        start, last = self.hen_start, len(self.track) - 1
        if not 1 <= start <= last:
            problem = f"hen_start should be from 1 to {last} on this track, not {start}"
            raise SettingError(problem, "hen_start", together_with=["track"])
        if self.track[start] != ".":
            problem = f"hen_start: square {start} must be plain; choose a '.'"
            raise SettingError(problem, "hen_start", together_with=["track"])
        return self

"""A picture as a list of shapes, in pixels from the top left."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

INK = "#22252b"
PAPER = "#faf6ec"
FAINT = "#cfc8b6"
WHITE = "#ffffff"
# Okabe and Ito's palette, which people with any kind of colour blindness can tell apart.
SEAT_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7")


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    outline: str | None = None


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    fill: str
    outline: str | None = None


class Label(NamedTuple):
    """One line of text, centred on its height and, if `centred`, on its width."""

    x: float
    y: float
    text: str
    size: float
    colour: str = INK
    centred: bool = False


Shape: TypeAlias = Box | Disc | Label


@dataclass
class Scene:
    width: int
    height: int
    shapes: list[Shape] = field(default_factory=list)

    def add(self, *shapes: Shape) -> None:
        self.shapes.extend(shapes)

    def add_token(self, x: float, y: float, radius: float, colour: str, text: str) -> None:
        """A playing piece, lettered so that colour is not all that tells it apart."""
        self.add(Disc(x, y, radius, colour, INK), Label(x, y, text, radius * 1.4, WHITE, True))

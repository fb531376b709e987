"""A picture as lists of shapes, in pixels from the top left."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]
Align: TypeAlias = Literal["start", "middle", "end"]

INK = "#26221f"
GREY = "#6b645a"
FAINT = "#d5cdba"
PAPER = "#faf5e8"
WHITE = "#ffffff"
GOLD = "#ffd447"
GREEN = "#17703f"
RED = "#b8291f"
# From Okabe and Ito's palette, which people with any kind of colour blindness can tell apart.
SEAT_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#b9569a")


class Paint(NamedTuple):
    fill: str | None
    outline: str | None
    #: Of the outline, which is centred on the shape's edge.
    thickness: float


class Area(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Box(NamedTuple):
    area: Area
    rounding: float
    paint: Paint


class Oval(NamedTuple):
    area: Area
    paint: Paint


class Path(NamedTuple):
    """Closed if it is filled."""

    points: tuple[Point, ...]
    paint: Paint


class Label(NamedTuple):
    """One line of text, centred on its height."""

    x: float
    y: float
    text: str
    size: float
    colour: str
    align: Align


Shape: TypeAlias = Box | Oval | Path | Label


class Target(NamedTuple):
    """A place that a player would point at to take an action."""

    action: int
    area: Area


class Part(NamedTuple):
    """A run of a panel's shapes, which a page follows from one position to the next."""

    name: str
    #: It is highlighted when this changes.
    says: str
    #: Their numbers in the panel's lists.
    shapes: range
    targets: range
    #: Where it stands, if it can move, and the way that it goes, if that is not straight.
    at: Point | None
    trail: tuple[Point, ...]
    #: Such cards look alike, so a page may lay them in any of their places.
    is_face_down: bool
    #: A page that shows one panel at a time keeps it in view below the others.
    is_pinned: bool = False


@dataclass
class Panel:
    width: int
    height: int
    #: For a page that shows one panel at a time.
    title: str = ""
    shapes: list[Shape] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)


@dataclass
class Scene:
    """Panels side by side. A narrow page shows one at a time."""

    description: str
    panels: list[Panel]

    @property
    def size(self) -> tuple[int, int]:
        return sum(each.width for each in self.panels), max(each.height for each in self.panels)

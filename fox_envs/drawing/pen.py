"""Drawing on a panel in coordinates of one's own, so that artwork fits any place and size."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Concatenate, NamedTuple, ParamSpec

from fox_envs.drawing.font import width_of
from fox_envs.drawing.scene import (
    INK,
    Align,
    Area,
    Box,
    Label,
    Oval,
    Paint,
    Panel,
    Part,
    Path,
    Point,
    Shape,
    Target,
)

Looks = ParamSpec("Looks")

_ARTWORK_LINE = 0.075
_MOST_SHRINKING = 0.5


class Pen(NamedTuple):
    panel: Panel
    x: float = 0
    y: float = 0
    scale: float = 1
    #: The usual thickness of a line, in this pen's units.
    thickness: float = 2

    def at(self, x: float, y: float, radius: float) -> "Pen":
        """A pen for artwork round this point, which reaches from −1 to 1 each way."""
        return Pen(self.panel, *self._point(x, y), self.scale * radius, _ARTWORK_LINE)

    def thick(self, thickness: float) -> "Pen":
        return Pen(self.panel, self.x, self.y, self.scale, thickness)

    def box(
        self, area: Sequence[float], fill: str | None, line: str | None = INK, rounding: float = 0
    ) -> None:
        shape = Box(self._area(*area), rounding * self.scale, self._paint(fill, line))
        self.panel.shapes.append(shape)

    def oval(
        self, x: float, y: float, radii: Point, fill: str | None, line: str | None = INK
    ) -> None:
        area = self._area(x - radii[0], y - radii[1], 2 * radii[0], 2 * radii[1])
        self.panel.shapes.append(Oval(area, self._paint(fill, line)))

    def disc(
        self, x: float, y: float, radius: float, fill: str | None, line: str | None = INK
    ) -> None:
        self.oval(x, y, (radius, radius), fill, line)

    def polygon(self, points: Sequence[Point], fill: str | None, line: str | None = INK) -> None:
        placed = _placed(points, self.x, self.y, self.scale)
        self.panel.shapes.append(Path(placed, self._paint(fill, line)))

    def blob(self, points: Sequence[Point], fill: str, line: str | None = INK) -> None:
        """A polygon with rounded corners. A point that is given twice stays sharp."""
        for _ in range(2):
            points = _cut_corners([*points, points[0]])
        self.polygon(list(dict.fromkeys(points)), fill, line)

    def line(self, points: Sequence[Point], colour: str = INK) -> None:
        self.polygon(points, None, colour)

    def curve(self, points: Sequence[Point], colour: str = INK) -> None:
        for _ in range(2):
            points = [points[0], *_cut_corners(points), points[-1]]
        self.line(points, colour)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        colour: str = INK,
        align: Align = "middle",
        room: float = math.inf,
    ) -> None:
        """Text that is wider than its room shrinks, and at last is cut short."""
        while len(text) > 2 and width_of(text) * size * _MOST_SHRINKING > room:
            text = f"{text[:-2]}…"
        size = min(size, room / max(width_of(text), 1e-9))
        self.panel.shapes.append(Label(*self._point(x, y), text, size * self.scale, colour, align))

    def target(self, action: int, area: Sequence[float]) -> None:
        self.panel.targets.append(Target(action, self._area(*area)))

    @contextlib.contextmanager
    def part(
        self,
        name: str,
        says: object,
        at: Point | None = None,
        trail: Sequence[Point] = (),
        is_face_down: bool = False,
        is_pinned: bool = False,
    ) -> Iterator[None]:
        """Make a `Part` of what is drawn in the block. Parts do not nest."""
        panel = self.panel
        shapes, targets = len(panel.shapes), len(panel.targets)
        yield
        drawn = range(shapes, len(panel.shapes)), range(targets, len(panel.targets))
        way = at and self._point(*at), _placed(trail, self.x, self.y, self.scale)
        panel.parts.append(Part(name, str(says), *drawn, *way, is_face_down, is_pinned))

    def _point(self, x: float, y: float) -> Point:
        return float(self.x + x * self.scale), float(self.y + y * self.scale)

    def _area(self, x: float, y: float, width: float, height: float) -> Area:
        return Area(*self._point(x, y), float(width * self.scale), float(height * self.scale))

    def _paint(self, fill: str | None, line: str | None) -> Paint:
        return Paint(fill, line, self.thickness * self.scale)


def stamp(draw: Callable[Concatenate[Pen, Looks], None]) -> Callable[Concatenate[Pen, Looks], None]:
    """Keeps the shapes of artwork that comes again in the same place, position after position.

    It may draw no target or part, and its arguments must be hashable and small.
    """

    @functools.wraps(draw)
    def stamped(pen: Pen, /, *looks: Looks.args, **named: Looks.kwargs) -> None:
        pen.panel.shapes += _shapes(draw, pen[1:], looks, tuple(named.items()))

    return stamped


@functools.lru_cache(maxsize=4096)
def _shapes(
    draw: Callable[..., None], place: tuple[float, ...], looks: Any, named: Any
) -> list[Shape]:
    draw(Pen(panel := Panel(0, 0), *place), *looks, **dict(named))
    return panel.shapes


def mirrored(points: Sequence[Point]) -> list[Point]:
    return [(-x, y) for x, y in points]


def symmetric(right_half: Sequence[Point]) -> list[Point]:
    """A whole outline, from its right half from top to bottom."""
    return [*right_half, *mirrored([point for point in reversed(right_half) if point[0]])]


def _placed(points: Iterable[Point], left: float, top: float, scale: float) -> tuple[Point, ...]:
    return tuple([(float(left + x * scale), float(top + y * scale)) for x, y in points])


def _cut_corners(points: Sequence[Point]) -> list[Point]:
    return [
        (x + (next_x - x) * share, y + (next_y - y) * share)
        for (x, y), (next_x, next_y) in itertools.pairwise(points)
        for share in (0.25, 0.75)
    ]

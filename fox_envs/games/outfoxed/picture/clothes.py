"""What suspects wear. An item without artwork of its own is a tag with its name."""

import math
import textwrap
import zlib
from collections.abc import Callable

from fox_envs.drawing.pen import Pen, mirrored, stamp, symmetric
from fox_envs.drawing.scene import GOLD, INK, RED, WHITE

_GLASS = "#cdeaf7"
_BRASS = "#b98600"
_TAG_COLOURS = ("#ffe08a", "#bfe3f7", "#cdebc5", "#f7cfe0", "#ffd0ad", "#ddd2f5")
_LETTERS_ON_A_TAG = 7


@stamp
def draw_item(pen: Pen, name: str) -> None:
    if artwork := _ARTWORK.get(name.lower()):
        artwork(pen)
        return
    colour = _TAG_COLOURS[zlib.crc32(name.encode()) % len(_TAG_COLOURS)]
    pen.box((-0.95, -0.8, 1.9, 1.6), colour, rounding=0.3)
    # The end of a long name is kept, because that is where numbered names differ.
    first, *rest = textwrap.wrap(name, _LETTERS_ON_A_TAG)
    lines = [first, *rest[-1:]]
    for number, line in enumerate(lines):
        pen.text(0, 0.68 * (number - (len(lines) - 1) / 2), line, 0.7, room=1.7)


def _briefcase(pen: Pen) -> None:
    pen.thick(0.16).box((-0.35, -0.75, 0.7, 0.6), None, rounding=0.15)
    pen.box((-0.95, -0.42, 1.9, 1.22), "#96592b", rounding=0.15)
    pen.line([(-0.95, 0.08), (0.95, 0.08)])
    pen.box((-0.16, -0.08, 0.32, 0.38), GOLD)


def _cane(pen: Pen) -> None:
    shaft = [(-0.5, -0.3), (-0.55, -0.85), (0.15, -0.95), (0.3, -0.45), (0.25, 0), (0.15, 0.88)]
    pen.thick(0.32).curve(shaft)
    pen.thick(0.18).curve(shaft, "#c98a4b")


def _cape(pen: Pen) -> None:
    pen.polygon(symmetric([(0, -0.7), (0.5, -0.95), (0.3, -0.5)]), "#52288a")
    cloth = [(0, -0.62), (0.45, -0.6), (0.7, 0), (1, 0.8), (1, 0.8), (0.5, 0.95), (0, 0.8)]
    pen.blob(symmetric(cloth), "#7440b8")
    pen.polygon([(0, -0.42), (0.42, 0.86), (0, 0.8), (-0.42, 0.86)], "#f3c4dc")
    pen.disc(0, -0.45, 0.16, GOLD)


def _flower(pen: Pen) -> None:
    pen.thick(0.15).line([(0, 0), (0, 0.95)], "#2c7a35")
    pen.blob([(0, 0.85), (0, 0.85), (0.2, 0.4), (0.75, 0.4), (0.75, 0.4), (0.5, 0.9)], "#4caf50")
    for petal in range(5):
        angle = math.tau * petal / 5
        pen.disc(0.42 * math.sin(angle), -0.27 - 0.42 * math.cos(angle), 0.29, "#f2669f")
    pen.disc(0, -0.27, 0.25, GOLD)


def _glasses(pen: Pen) -> None:
    frame = pen.thick(0.14)
    frame.curve([(-0.15, 0.05), (0, -0.12), (0.15, 0.05)])
    for side in (-1, 1):
        frame.curve([(0.92 * side, 0.05), (0.8 * side, -0.7), (0.5 * side, -0.55)])
        frame.disc(0.53 * side, 0.2, 0.4, _GLASS)


def _gloves(pen: Pen) -> None:
    colour = "#3aa86b"
    fingers = [[(x * 0.8, 0.1), (x, top)] for x, top in [(-0.5, -0.5), (-0.17, -0.78)]]
    fingers += [[(0.13, 0.1), (0.18, -0.82)], [(0.38, 0.1), (0.52, -0.62)]]
    fingers += [[(0.35, 0.35), (0.85, -0.02)]]
    for thickness, paint in ((0.38, INK), (0.24, colour)):
        for finger in fingers:
            pen.thick(thickness).line(finger, paint)
        pen.thick(thickness).box((-0.42, 0, 0.8, 0.5), paint, paint, rounding=0.1)
    pen.box((-0.55, 0.6, 1.06, 0.34), WHITE)


def _hat(pen: Pen) -> None:
    pen.oval(0, 0.58, (0.98, 0.27), "#43434f")
    pen.polygon([(-0.62, -0.85), (0.62, -0.85), (0.52, 0.55), (-0.52, 0.55)], "#43434f")
    pen.polygon([(-0.54, 0.2), (0.54, 0.2), (0.52, 0.52), (-0.52, 0.52)], RED)


def _monocle(pen: Pen) -> None:
    pen.thick(0.1).curve([(0.3, 0), (0.9, 0.2), (0.85, 0.95), (0.2, 0.9), (-0.1, 0.7)], _BRASS)
    pen.thick(0.3).disc(-0.22, -0.28, 0.57, None)
    pen.thick(0.16).disc(-0.22, -0.28, 0.57, _GLASS, GOLD)
    pen.thick(0.1).line([(-0.45, -0.3), (-0.22, -0.55)], WHITE)


def _necklace(pen: Pen) -> None:
    for bead in range(-5, 6):
        angle = bead * 0.42
        pen.disc(0.76 * math.sin(angle), -0.4 + 0.7 * math.cos(angle), 0.17, WHITE)
    pen.polygon([(0, 0.3), (0.3, 0.62), (0, 1.0), (-0.3, 0.62)], "#19b5c4")


def _scarf(pen: Pen) -> None:
    colour = "#dc3b32"
    pen.polygon([(-0.25, -0.3), (0.25, -0.3), (-0.15, 0.7), (-0.68, 0.55)], colour)
    pen.polygon([(0.05, -0.3), (0.58, -0.4), (0.85, 0.82), (0.28, 0.95)], colour)
    for stripe in ([(0.25, 0.3), (0.66, 0.22)], [(0.31, 0.65), (0.73, 0.56)]):
        pen.thick(0.13).line(stripe, WHITE)
    pen.thick(0.13).line([(-0.48, 0.3), (-0.12, 0.4)], WHITE)
    pen.oval(0, -0.52, (0.85, 0.42), colour)
    pen.oval(0, -0.64, (0.5, 0.14), "#6e1510")


def _umbrella(pen: Pen) -> None:
    pen.thick(0.15).curve([(0, -0.98), (0, 0.4), (0, 0.95), (-0.45, 0.95), (-0.45, 0.6)])
    hem = [(1, 0.05), (1, 0.05), (0.67, -0.2), (0.34, 0.05), (0.34, 0.05), (0, -0.2)]
    pen.blob(symmetric([(0, -0.88), (0.8, -0.75), *hem]), "#2f7fd6")
    rib = [(0, -0.84), (0.3, -0.55), (0.34, 0.02)]
    pen.curve(rib)
    pen.curve(mirrored(rib))


def _watch(pen: Pen) -> None:
    pen.box((-0.33, -0.97, 0.66, 1.94), "#96592b", rounding=0.12)
    pen.disc(0, 0, 0.68, GOLD)
    pen.disc(0, 0, 0.5, WHITE)
    pen.thick(0.11).line([(0, -0.35), (0, 0), (0.26, 0.12)])


_ARTWORK: dict[str, Callable[[Pen], None]] = {
    draw.__name__.lstrip("_"): draw
    for draw in (
        *(_briefcase, _cane, _cape, _flower, _glasses, _gloves),
        *(_hat, _monocle, _necklace, _scarf, _umbrella, _watch),
    )
}

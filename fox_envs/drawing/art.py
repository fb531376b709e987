"""Artwork that both games use. Each piece fills a pen's square from −1 to 1."""

from fox_envs.drawing.pen import Pen, mirrored, stamp, symmetric
from fox_envs.drawing.scene import INK, WHITE, Panel

FUR = "#ee7f2d"
CREAM = "#fff6e5"
#: Of the band that `heading` draws.
HEADING_HEIGHT = 56

_CORNERS = [(-1, -1), (1, 1), (1, -1), (-1, 1), (-1, 0), (1, 0)]
_MOST_PIPS = 6


@stamp
def fox(pen: Pen, fur: str = FUR, masked: bool = False) -> None:
    ear = [(0.14, -0.48), (0.8, -1.0), (0.82, -0.08)]
    inner_ear = [(0.42, -0.5), (0.7, -0.76), (0.71, -0.3)]
    for side in (list, mirrored):
        pen.polygon(side(ear), fur)
        pen.polygon(side(inner_ear), INK, None)
    head = [(0, -0.6), (0.55, -0.55), (0.85, -0.15), (1.0, 0.25), (1.0, 0.25), (0.55, 0.5)]
    pen.blob(symmetric([*head, (0.18, 0.9), (0, 0.95)]), CREAM)
    brow = [(0.55, -0.52), (0.82, -0.15), (0.95, 0.2), (0.95, 0.2), (0.32, 0.1), (0.13, 0.7)]
    pen.blob(symmetric([(0, -0.57), *brow]), fur, None)
    if masked:
        pen.blob(symmetric([(0, -0.22), (0.5, -0.42), (0.95, -0.2), (0.6, 0.25), (0, 0.02)]), INK)
    for x in (-0.4, 0.4):
        pen.oval(x, -0.07, (0.12, 0.13), WHITE if masked else INK, None)
    pen.oval(0, 0.74, (0.17, 0.13), INK, None)


@stamp
def die(pen: Pen, pips: int, fill: str = WHITE, ink: str = INK) -> None:
    blank_die(pen, fill, ink)
    if pips > _MOST_PIPS:
        pen.text(0, 0, str(pips), 1.15, ink)
        return
    for x, y in _CORNERS[: pips // 2 * 2] + [(0, 0)] * (pips % 2):
        pen.disc(x * 0.5, y * 0.5, 0.19, ink, None)


def blank_die(pen: Pen, fill: str = WHITE, ink: str = INK) -> None:
    pen.box((-0.95, -0.95, 1.9, 1.9), fill, ink, rounding=0.35)


@stamp
def badge(pen: Pen, text: str, colour: str) -> None:
    """Lettered, so that colour is never all that tells two things apart."""
    pen.thick(0.14).disc(0, 0, 1, colour, WHITE)
    pen.text(0, 0, text, 1.4, WHITE, room=1.6)


def heading(panel: Panel, text: str, colour: str) -> None:
    pen = Pen(panel)
    pen.box((8, 8, panel.width - 16, HEADING_HEIGHT - 10), colour, None, rounding=10)
    pen.text(panel.width / 2, HEADING_HEIGHT / 2 + 3, text, 27, WHITE, room=panel.width - 40)

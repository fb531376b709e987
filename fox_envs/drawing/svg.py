"""Scenes as SVG."""

import functools
from collections.abc import Iterable
from html import escape

from fox_envs.drawing.scene import PAPER, Box, Label, Panel, Part, Path, Point, Scene, Shape

_STYLE = (
    'font-family="DejaVu Sans, Verdana, sans-serif" font-weight="bold" '
    'stroke-linejoin="round" stroke-linecap="round"'
)
# From the middle of a line down to its baseline, as a share of its size.
_BASELINE = 0.346


def to_svg(scene: Scene) -> str:
    groups, left = [], 0
    for panel in scene.panels:
        groups += [f'<g transform="translate({left})">', *layers(panel), "</g>"]
        left += panel.width
    return framed(groups, scene.size, scene.description)


def framed(content: Iterable[str], size: tuple[int, int], description: str) -> str:
    width, height = size
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="100%" '
        f'aria-label="{escape(description)}" {_STYLE}>'
        f'<rect width="{width}" height="{height}" fill="{PAPER}"/>{"".join(content)}</svg>'
    )


def layers(panel: Panel) -> list[str]:
    """A group for each part, and one for what lies before, between and after them."""

    def group(start: int, stop: int, attributes: str = "") -> str:
        return f"<g{attributes}>{''.join(map(_element, panel.shapes[start:stop]))}</g>"

    groups, done = [], 0
    for part in panel.parts:
        start, stop = part.shapes.start, part.shapes.stop
        groups += [group(done, start), group(start, stop, _marks(part))]
        done = stop
    return [*groups, group(done, len(panel.shapes))]


def _marks(part: Part) -> str:
    marks = {
        "part": part.name,
        "says": part.says,
        "at": _points([part.at] if part.at else []),
        "trail": _trail(part.trail),
        "face-down": "true" * part.is_face_down,
        "pinned": "true" * part.is_pinned,
    }
    return "".join(f' data-{name}="{escape(value)}"' for name, value in marks.items() if value)


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


# Pieces share their trail.
_trail = functools.lru_cache(maxsize=16)(_points)


# Most shapes of a position are also in the next.
@functools.lru_cache(maxsize=4096, typed=True)
def _element(shape: Shape) -> str:
    if isinstance(shape, Label):
        place = _numbers(x=shape.x, y=shape.y + _BASELINE * shape.size)
        look = f'font-size="{shape.size:.1f}" fill="{shape.colour}" text-anchor="{shape.align}"'
        return f"<text {place} {look}>{escape(shape.text)}</text>"
    fill, outline, thickness = shape.paint
    paint = f'fill="{fill or "none"}"'
    paint += f' stroke="{outline}" stroke-width="{thickness:.1f}"' if outline else ""
    if isinstance(shape, Path):
        return f'<{"polygon" if fill else "polyline"} points="{_points(shape.points)}" {paint}/>'
    x, y, width, height = shape.area
    if isinstance(shape, Box):
        return f"<rect {_numbers(**shape.area._asdict(), rx=shape.rounding)} {paint}/>"
    place = _numbers(cx=x + width / 2, cy=y + height / 2, rx=width / 2, ry=height / 2)
    return f"<ellipse {place} {paint}/>"


def _numbers(**attributes: float) -> str:
    return " ".join(f'{name}="{value:.1f}"' for name, value in attributes.items())

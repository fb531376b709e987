"""Scenes as SVG."""

import functools
from html import escape

from fox_envs.drawing.scene import PAPER, Box, Label, Path, Scene, Shape

_STYLE = (
    'font-family="DejaVu Sans, Verdana, sans-serif" font-weight="bold" '
    'stroke-linejoin="round" stroke-linecap="round"'
)
# From the middle of a line down to its baseline, as a share of its size.
_BASELINE = 0.346


def to_svg(scene: Scene) -> str:
    width, height = scene.size
    parts, left = [f'<rect width="{width}" height="{height}" fill="{PAPER}"/>'], 0
    for panel in scene.panels:
        parts += [f'<g transform="translate({left})">', *map(_element, panel.shapes), "</g>"]
        left += panel.width
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="100%" '
        f'aria-label="{escape(scene.description)}" {_STYLE}>{"".join(parts)}</svg>'
    )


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
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in shape.points)
        return f'<{"polygon" if fill else "polyline"} points="{points}" {paint}/>'
    x, y, width, height = shape.area
    if isinstance(shape, Box):
        return f"<rect {_numbers(**shape.area._asdict(), rx=shape.rounding)} {paint}/>"
    place = _numbers(cx=x + width / 2, cy=y + height / 2, rx=width / 2, ry=height / 2)
    return f"<ellipse {place} {paint}/>"


def _numbers(**attributes: float) -> str:
    return " ".join(f'{name}="{value:.1f}"' for name, value in attributes.items())

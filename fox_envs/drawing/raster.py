"""Scenes as pixels."""

from PIL import Image, ImageDraw

from fox_envs.drawing.font import font
from fox_envs.drawing.scene import PAPER, Box, Label, Path, Scene, Shape

# Pillow's shapes have hard edges, so they are drawn larger and then reduced.
_ZOOM = 2
_ANCHORS = {"start": "lm", "middle": "mm", "end": "rm"}


def rasterise(scene: Scene) -> Image.Image:
    picture, left = Image.new("RGB", scene.size, PAPER), 0
    for panel in scene.panels:
        large = Image.new("RGB", (panel.width * _ZOOM, panel.height * _ZOOM), PAPER)
        canvas = ImageDraw.Draw(large)
        for shape in panel.shapes:
            _draw(canvas, shape)
        picture.paste(large.reduce(_ZOOM), (left, 0))
        left += panel.width
    return picture


def _draw(canvas: ImageDraw.ImageDraw, shape: Shape) -> None:
    if isinstance(shape, Label):
        spot, typeface = (shape.x * _ZOOM, shape.y * _ZOOM), font(round(shape.size * _ZOOM, 1))
        canvas.text(spot, shape.text, shape.colour, typeface, _ANCHORS[shape.align])
        return
    fill, outline, thickness = shape.paint
    pixels = max(round(thickness * _ZOOM), 1) if outline else 0
    half = pixels / 2
    if isinstance(shape, Path):
        points = [(x * _ZOOM, y * _ZOOM) for x, y in shape.points]
        if fill:
            canvas.polygon(points, fill)
        if outline:
            canvas.line(points + points[:1] * bool(fill), outline, pixels)
            for x, y in points if pixels > 2 else []:
                canvas.ellipse((x - half + 1, y - half + 1, x + half, y + half), outline)
        return
    # Pillow puts these outlines inside the edge.
    x, y, width, height = (length * _ZOOM for length in shape.area)
    left, top = round(x - half), round(y - half)
    right, bottom = round(x + width + half) - 1, round(y + height + half) - 1
    corners = left, top, max(left, right), max(top, bottom)
    if isinstance(shape, Box):
        rounding = round(shape.rounding * _ZOOM + half) if shape.rounding else 0
        # Pillow fails on corners that leave less than two pixels between them.
        rounding = max(min(rounding, min(right - left, bottom - top) // 2 - 2), 0)
        canvas.rounded_rectangle(corners, rounding, fill, outline, pixels)
    else:
        canvas.ellipse(corners, fill, outline, pixels)

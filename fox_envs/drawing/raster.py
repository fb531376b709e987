"""Scenes as RGB arrays."""

import functools

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fox_envs.arrays import Frame
from fox_envs.drawing.scene import PAPER, Box, Disc, Scene


def rasterise(scene: Scene) -> Frame:
    image = Image.new("RGB", (scene.width, scene.height), PAPER)
    pen = ImageDraw.Draw(image)
    for shape in scene.shapes:
        if isinstance(shape, Box):
            corners = (shape.x, shape.y, shape.x + shape.width, shape.y + shape.height)
            pen.rectangle(corners, shape.fill, shape.outline)
        elif isinstance(shape, Disc):
            x, y, radius = shape.x, shape.y, shape.radius
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), shape.fill, shape.outline)
        else:
            font = _font(max(1, round(shape.size)))
            anchor = "mm" if shape.centred else "lm"
            pen.text((shape.x, shape.y), shape.text, shape.colour, font, anchor)
    return np.array(image)


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)

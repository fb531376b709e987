"""The hen, and the special squares."""

from fox_envs.drawing.pen import Pen, mirrored, stamp, symmetric
from fox_envs.drawing.scene import GOLD, INK, RED, WHITE

_BEAK = "#f5a100"


@stamp
def hen(pen: Pen) -> None:
    for x in (-0.22, 0.12):
        pen.thick(0.1).line([(x, 0.5), (x, 0.95), (x + 0.2, 0.95)], _BEAK)
    for x, y in [(0.28, -0.8), (0.47, -0.88), (0.65, -0.78), (0.7, -0.2)]:
        pen.disc(x, y, 0.14, "#e03a2e")
    pen.polygon([(0.7, -0.58), (1.05, -0.43), (0.7, -0.3)], _BEAK)
    tail = [(-0.4, -0.1), (-0.6, -0.75), (-0.6, -0.75), (-0.75, -0.45), (-1, -0.58), (-1, -0.58)]
    breast = [(-0.9, 0.1), (-0.6, 0.7), (0.35, 0.75), (0.78, 0.2), (0.66, -0.25)]
    pen.blob([*tail, *breast, (0.8, -0.7), (0.25, -0.85), (0.12, -0.1)], WHITE)
    pen.blob([(0.25, 0.05), (0.2, 0.5), (-0.35, 0.45), (-0.58, 0.08), (-0.58, 0.08)], "#e9d9b8")
    pen.disc(0.52, -0.52, 0.07, INK, None)


@stamp
def eggs(pen: Pen) -> None:
    egg = symmetric([(0, -1.1), (0.5, -0.9), (0.9, 0.4), (0.5, 1), (0, 1.05)])
    for x, y in [(0, -0.32), (-0.42, -0.08), (0.42, -0.08)]:
        pen.at(x, y, 0.48).thick(0.14).blob(egg, WHITE)
    pen.blob(symmetric([(0, 0.25), (0.95, 0.1), (0.95, 0.1), (0.7, 0.75), (0, 0.8)]), "#b07a3a")
    pen.curve([(-0.6, 0.4), (0, 0.6), (0.6, 0.4)], GOLD)


@stamp
def hunter(pen: Pen) -> None:
    pen.oval(0, 0.3, (0.58, 0.62), "#f3c9a2")
    whisker = [(0, 0.42), (0, 0.42), (0.3, 0.38), (0.62, 0.68), (0.62, 0.68), (0.15, 0.68)]
    for side in (list, mirrored):
        pen.blob(side(whisker), "#5a3a1e", None)
        pen.disc(*side([(0.23, 0.17)])[0], 0.08, INK, None)
    pen.polygon(
        [(-0.55, -0.15), (-0.33, -0.85), (0, -0.72), (0.33, -0.85), (0.55, -0.15)], "#2f7a3e"
    )
    pen.oval(0, -0.13, (0.92, 0.15), "#2f7a3e")
    pen.blob([(0.3, -0.25), (0.3, -0.25), (0.4, -0.8), (0.9, -1), (0.9, -1), (0.75, -0.5)], RED)

"""The hats, and the symbols on the dice and the board."""

from fox_envs.drawing.pen import Pen, stamp, symmetric
from fox_envs.drawing.scene import GREEN, INK, RED, SEAT_COLOURS, WHITE


@stamp
def detective_hat(pen: Pen, seat: int) -> None:
    colour = SEAT_COLOURS[seat]
    pen.oval(0, 0.52, (1.2, 0.36), colour)
    crown = [(0, -0.72), (0.5, -1.05), (0.62, -0.6), (0.76, 0.55), (0.76, 0.55), (0, 0.68)]
    pen.blob(symmetric(crown), colour)
    pen.thick(0.16).curve([(-0.68, 0.47), (0, 0.6), (0.68, 0.47)])
    pen.text(0, -0.13, str(seat), 1.1, WHITE)


@stamp
def paw(pen: Pen, colour: str = INK) -> None:
    pen.blob(symmetric([(0, -0.15), (0.35, 0.0), (0.8, 0.85), (0.3, 0.95), (0, 0.8)]), colour, None)
    for x, y in [(-0.74, -0.05), (-0.29, -0.58), (0.29, -0.58), (0.74, -0.05)]:
        pen.oval(x, y, (0.22, 0.31), colour, None)


def eye(pen: Pen, colour: str = INK) -> None:
    lids = symmetric([(0, -0.65), (0.55, -0.55), (1, 0), (1, 0), (0.55, 0.55), (0, 0.65)])
    pen.thick(0.14).blob(lids, WHITE, colour)
    pen.disc(0, 0, 0.42, colour, None)
    pen.disc(0.14, -0.14, 0.12, WHITE, None)


def magnifier(pen: Pen, colour: str) -> None:
    pen.thick(0.26).line([(0.3, 0.3), (0.85, 0.85)], colour)
    pen.thick(0.16).disc(-0.2, -0.2, 0.66, None, colour)
    pen.text(-0.2, -0.2, "?", 0.85, colour)


def verdict(pen: Pen, is_yes: bool) -> None:
    pen.thick(0.15).disc(0, 0, 1, GREEN if is_yes else RED, WHITE)
    tick = [[(-0.5, 0.05), (-0.15, 0.42), (0.5, -0.38)]]
    cross = [[(-0.4, -0.4), (0.4, 0.4)], [(-0.4, 0.4), (0.4, -0.4)]]
    for stroke in tick if is_yes else cross:
        pen.thick(0.28).line(stroke, WHITE)

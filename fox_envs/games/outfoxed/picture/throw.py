"""The latest throw, roll by roll."""

from fox_envs.drawing import art
from fox_envs.drawing.pen import Pen, stamp
from fox_envs.drawing.scene import GOLD, GREEN, GREY, INK, PAPER, RED, WHITE, Panel
from fox_envs.engine.records import NONE
from fox_envs.games.outfoxed.dice import matches, rolls_behind
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.picture import pieces
from fox_envs.games.outfoxed.records import MISS, SEARCH, OutfoxedState
from fox_envs.games.outfoxed.rules import OutfoxedRules

_CAPTION, _DICE = 622, 678


def draw_throw(panel: Panel, rules: OutfoxedRules, state: OutfoxedState) -> None:
    pen = Pen(panel)
    if state.thrown_for == NONE:
        with pen.part("dice", "", is_pinned=True):
            pen.text(panel.width / 2, 660, "No dice have been thrown yet", 20, GREY)
    else:
        says = f"{state.thrown_for} {state.throw} {state.throw_look}"
        with pen.part("dice", says, is_pinned=True):
            _draw_rolls(pen, rules, state)


def _draw_rolls(pen: Pen, rules: OutfoxedRules, state: OutfoxedState) -> None:
    searched = state.thrown_for == SEARCH
    matched = f"{state.throw} paws" if searched else "three eyes"
    caption = f"Threw for {'paws' if searched else 'eyes'}: "
    caption += "a miss" if state.throw == MISS else matched
    pen.text(12, _CAPTION, caption, 21, RED if state.throw == MISS else INK, "start", 340)
    for roll, faces in enumerate(rolls_behind(rules.die, state)):
        left = 38 + 204 * roll
        if roll:
            arrow = [(left - 48, _DICE - 10), (left - 39, _DICE), (left - 48, _DICE + 10)]
            pen.thick(4).line(arrow)
        for die, face in enumerate(faces):
            _draw_die(pen.at(left + 58 * die, _DICE, 27), face, matches(face, searched))


@stamp
def _draw_die(pen: Pen, face: str | int, is_kept: bool) -> None:
    """A kept die has a heavy edge, as well as its colour."""
    ink = INK if is_kept else GREY
    art.blank_die(pen.thick(0.13 if is_kept else 0.04), GOLD if is_kept else PAPER, ink)
    if isinstance(face, str):
        pieces.eye(pen.at(0, 0, 0.72), ink)
    elif face == 1:
        pieces.paw(pen.at(0, 0, 0.58), ink)
    else:
        pieces.paw(pen.at(-0.38, -0.36, 0.42), ink)
        if face == 2:
            pieces.paw(pen.at(0.38, 0.36, 0.42), ink)
        else:
            pen.text(0.25, 0.45, f"×{face}", 0.7, ink, room=1.2)


def draw_judging(panel: Panel, game: Outfoxed) -> None:
    pen = Pen(panel)
    for number, (word, colour) in enumerate([("Keep", GREEN), ("Remove", RED)]):
        area = (364 + 116 * number, _CAPTION - 19, 110, 40)
        pen.box(area, colour, None, 9)
        pen.text(area[0] + 55, _CAPTION + 1, word, 21, WHITE)
        pen.target(game.keep + number, area)

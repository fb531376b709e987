"""The suspect cards and the clues."""

import math

from fox_envs.drawing import art
from fox_envs.drawing.pen import Pen, stamp
from fox_envs.drawing.scene import FAINT, GOLD, GREY, INK, PAPER, WHITE, Area, Panel
from fox_envs.engine.records import NONE, Ending
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.picture import pieces
from fox_envs.games.outfoxed.picture.clothes import draw_item
from fox_envs.games.outfoxed.records import FIRST_ACCUSATION, REVEAL, OutfoxedState, Phase
from fox_envs.games.outfoxed.rules import OutfoxedRules, Suspect
from fox_envs.games.outfoxed.view import members, news

_CARDS = Area(4, 4, 592, 440)
_CLUES = Area(4, 448, 592, 152)
_BACK = "#2b4668"
_FURS = ("#ee7f2d", "#d9602a", "#f0a04b", "#b9774a", "#a9a6a3")
# A card is drawn this wide and high, and scaled to its place.
_WIDTH, _HEIGHT = 148, 110
_FACE = Area(4, 4, 140, 102)


def grid(area: Area, count: int, shape: float) -> list[Area]:
    """The largest equal cells, `shape` times as wide as high, centred in rows."""

    def height_with(columns: int) -> float:
        return min(area.width / columns / shape, area.height / math.ceil(count / columns))

    columns = max(range(1, count + 1), key=height_with)
    height = height_with(columns)
    left = area.x + (area.width - columns * height * shape) / 2
    top = area.y + (area.height - math.ceil(count / columns) * height) / 2
    places = (divmod(cell, columns) for cell in range(count))
    width = height * shape
    return [
        Area(left + column * width, top + row * height, width, height) for row, column in places
    ]


def draw_cards(panel: Panel, game: Outfoxed, state: OutfoxedState) -> None:
    suspects = game.rules.suspects
    choosing = state.phase == Phase.CHOOSE and state.ending == Ending.NOT_YET
    marked = [state.thief] if state.thief != NONE else members(state.just_turned)[:1]
    for card, place in enumerate(grid(_CARDS, len(suspects), _WIDTH / _HEIGHT)):
        pen = Pen(panel, place.x, place.y, place.width / _WIDTH)
        is_up = card == state.thief or state.face_up >> card & 1
        is_down = not is_up and bool(state.face_down >> card & 1)
        says = "thief" if card == state.thief else "up" if is_up else "down" if is_down else "out"
        with pen.part(f"card {card}", says, (0, 0), is_face_down=is_down):
            if is_up:
                _draw_face(pen, suspects[card], card, card in marked, says == "thief")
            elif is_down:
                _draw_back(pen)
            else:
                _draw_removed(pen, suspects[card])
            if choosing and says != "out":
                pen.target(FIRST_ACCUSATION + card if is_up else REVEAL, _FACE)


@stamp
def _draw_back(pen: Pen) -> None:
    pen.box(_FACE, _BACK, INK, 9)
    pen.box((11, 11, 126, 88), None, "#54739b", 5)
    pieces.magnifier(pen.at(_WIDTH / 2, _HEIGHT / 2, 31), "#c9daf0")


@stamp
def _draw_face(pen: Pen, suspect: Suspect, card: int, is_marked: bool, is_thief: bool) -> None:
    pen.thick(4 if is_marked else 2).box(_FACE, GOLD if is_marked else WHITE, INK, 9)
    art.fox(pen.at(27, 29, 18), _FURS[card % len(_FURS)], masked=is_thief)
    pen.text(94, 28, suspect.name, 19, room=92)
    _draw_outfit(pen, suspect, Area(8, 52, 132, 50))


@stamp
def _draw_removed(pen: Pen, suspect: Suspect) -> None:
    pen.box(_FACE, PAPER, FAINT, 9)
    pen.text(_WIDTH / 2, 26, suspect.name, 16, GREY, room=124)
    pen.line([(12, 27), (136, 27)], GREY)
    pen.text(_WIDTH / 2, 90, "out", 15, GREY)
    _draw_outfit(pen, suspect, Area(12, 44, 124, 30))


def _draw_outfit(pen: Pen, suspect: Suspect, area: Area) -> None:
    places = grid(area, len(suspect.wears), 1) if suspect.wears else []
    for item, (x, y, side, _) in zip(suspect.wears, places, strict=True):
        draw_item(pen.at(x + side / 2, y + side / 2, side * 0.46), item)


def draw_clues(panel: Panel, rules: OutfoxedRules, state: OutfoxedState) -> None:
    items = rules.items
    for item, place in enumerate(grid(_CLUES, len(items), 98 / 76)):
        pen = Pen(panel, place.x, place.y, place.width / 98)
        asked, is_newest = bool(state.answered >> item & 1), bool(item == state.marker)
        is_hidden = rules.from_memory and item not in news(state)
        is_worn = None if is_hidden else bool(state.worn >> item & 1)
        with pen.part(f"clue {item}", "answered" if asked else "drawn" * is_newest):
            _draw_clue(pen, items[item], is_newest, asked, is_worn)


@stamp
def _draw_clue(pen: Pen, item: str, is_newest: bool, asked: bool, is_worn: bool | None) -> None:
    fill = GOLD if is_newest else WHITE if asked else PAPER
    pen.box((3, 3, 92, 70), fill, INK if asked else FAINT, 8)
    draw_item(pen.at(30 if asked else 49, 29, 21), item)
    pen.text(49, 62, item, 15, INK if asked else GREY, room=86)
    if asked and is_worn is None:
        art.badge(pen.at(73, 29, 18), "?", GREY)
    elif asked:
        pieces.verdict(pen.at(73, 29, 19), bool(is_worn))

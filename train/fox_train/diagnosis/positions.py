"""A mistake's position as pictures, with the two moves marked where a player would point."""

import dataclasses
from typing import TYPE_CHECKING, NamedTuple

from fox_envs.drawing.pen import Pen
from fox_envs.drawing.scene import GREEN, RED, WHITE, Area, Panel, Scene
from fox_envs.drawing.svg import to_svg
from fox_envs.engine.records import first_record
from fox_envs.playing.player import NO_ACTION
from fox_train.evaluation.results import Mistake

if TYPE_CHECKING:
    from fox_train.diagnosis.diagnose import Diagnosis

_TAG_WIDTH, _TAG_HEIGHT = 84, 28
# A frame lies outside its place, or it would hide a fox's number or a space's letter.
_OUT = 4


class Position(NamedTuple):
    #: An SVG for each panel, so that a narrow page can stack them.
    pictures: list[str]
    taken: str
    better: str


def position_of(found: "Diagnosis", mistake: Mistake) -> Position:
    row = found.row_of(mistake)
    state = found.state(row)
    taken, better = (int(found.decisions[name][row]) for name in ("action", "best_action"))

    def in_words(action: int) -> str:
        if action == NO_ACTION:
            return "No legal move"
        return state.game.action_in_words(first_record(state.record), action)

    scene = state.scene()
    pictures = [
        to_svg(Scene(f"{panel.title} {scene.description}".strip(), [_marked(panel, taken, better)]))
        for panel in scene.panels
    ]
    return Position(pictures, in_words(taken), in_words(better))


def _marked(panel: Panel, taken: int, better: int) -> Panel:
    pen = Pen(marked := dataclasses.replace(panel, shapes=[*panel.shapes]))
    marks = [
        (word, colour, [target.area for target in panel.targets if target.action == action])
        for word, colour, action in (("taken", RED, taken), ("better", GREEN, better))
    ]
    for _, colour, areas in marks:
        for thickness, line in (8, WHITE), (5, colour):
            for x, y, width, height in areas:
                frame = x - _OUT, y - _OUT, width + 2 * _OUT, height + 2 * _OUT
                pen.thick(thickness).box(frame, None, line, 6)
    shown = [(word, colour, areas[0]) for word, colour, areas in marks if areas]
    for word, colour, area in shown:
        # The tags point away from each other, so that neither hides the other's place.
        is_above = area.y <= min(other.y for *_, other in shown)
        tag = _tag(panel, area, is_above and (word == "taken" or area.y < shown[0][2].y))
        pen.box(tag, colour, WHITE, 6)
        pen.text(tag.x + tag.width / 2, tag.y + tag.height / 2, word, 20, WHITE)
    return marked


def _tag(panel: Panel, area: Area, is_above: bool) -> Area:
    if area.width > 4 * _TAG_WIDTH:  # a row of a list, whose neighbours it must not seem to name
        return Area(area.x + 0.62 * area.width, area.y, _TAG_WIDTH, _TAG_HEIGHT)
    x = area.x + (area.width - _TAG_WIDTH) / 2
    y = area.y - _TAG_HEIGHT if is_above else area.y + area.height
    x, y = min(x, panel.width - _TAG_WIDTH), min(y, panel.height - _TAG_HEIGHT)
    return Area(max(x, 0), max(y, 0), _TAG_WIDTH, _TAG_HEIGHT)

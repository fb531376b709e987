"""The race as a picture."""

import math

from fox_envs.drawing import art
from fox_envs.drawing.pen import Pen, stamp
from fox_envs.drawing.scene import (
    FAINT,
    GOLD,
    GREEN,
    GREY,
    INK,
    PAPER,
    SEAT_COLOURS,
    WHITE,
    Panel,
    Point,
    Scene,
)
from fox_envs.engine.records import Ending
from fox_envs.engine.words import counted
from fox_envs.games.fleeting_foxes.game import FleetingFoxes
from fox_envs.games.fleeting_foxes.picture import pieces
from fox_envs.games.fleeting_foxes.records import Phase, RaceState
from fox_envs.games.fleeting_foxes.rules import SQUARE_BONUS, RaceRules
from fox_envs.games.fleeting_foxes.story import landing
from fox_envs.games.fleeting_foxes.view import status

_MIDDLE = (340, 388)
_RADIUS = 288
_PIECE = 33
_LANE = 66
_FILLS = {".": WHITE, "E": "#ffe9a3", "H": "#d9d2f0"}
_SPECIALS = {"E": pieces.eggs, "H": pieces.hunter}


def scene(game: FleetingFoxes, state: RaceState) -> Scene:
    track, table, headline = Panel(680, 720, "Track"), Panel(600, 720, "Foxes"), status(state)
    colours: dict[int, str] = {Ending.NOT_YET: SEAT_COLOURS[state.player], Ending.WIN: GREEN}
    with Pen(track).part("roll", state.die if _is_giving(state) else ""):
        art.heading(track, headline, colours.get(state.ending, INK))
    _draw_track(Pen(track), game.rules)
    _draw_pieces(Pen(track), game.rules, state)
    _draw_die(Pen(table), state)
    for fox in range(game.rules.foxes):
        _draw_fox_row(Pen(table, 8, 124 + 112 * fox), game, state, fox)
    _draw_hen_row(Pen(table, 8, 572), game.rules, state)
    return Scene(headline, [track, table])


def _spot(rules: RaceRules, square: float, radius: float) -> Point:
    angle = math.tau * square / len(rules.track)
    return _MIDDLE[0] + radius * math.sin(angle), _MIDDLE[1] - radius * math.cos(angle)


def _square_radius(rules: RaceRules) -> float:
    return min(38.0, 0.92 * math.pi * _RADIUS / len(rules.track))


@stamp
def _draw_track(pen: Pen, rules: RaceRules) -> None:
    size = _square_radius(rules)
    pen.thick(size * 1.1).disc(*_MIDDLE, _RADIUS, "#cfe5b4", "#d9b783")
    for square, kind in enumerate(rules.track):
        x, y = _spot(rules, square, _RADIUS)
        pen.disc(x, y, size, _FILLS[kind])
        if kind in _SPECIALS:
            _SPECIALS[kind](pen.at(x, y, size * 0.8))
        else:
            # An arrowhead, for the way round.
            step = 0.3 * size * len(rules.track) / (math.tau * _RADIUS)
            corners = [(-step, size * 0.36), (step * 0.7, 0), (-step, -size * 0.36)]
            arrow = [_spot(rules, square + ahead, _RADIUS + out) for ahead, out in corners]
            pen.thick(size * 0.13).line(arrow, FAINT)


def _draw_pieces(pen: Pen, rules: RaceRules, state: RaceState) -> None:
    """A piece stands on its square if it hides nothing there, and otherwise on a line to it."""
    squares, taken = [int(state.hen), *map(int, state.square[: rules.foxes])], list[Point]()
    size = _square_radius(rules)
    inside = [_RADIUS - size - _PIECE - 8 - _LANE * lane for lane in range(2 * len(squares))]
    for square in squares:
        fits = size >= _PIECE and rules.track[square] == "."
        lanes = (_spot(rules, square, radius) for radius in [_RADIUS] * fits + inside)
        free = (at for at in lanes if all(math.dist(at, other) > _LANE - 1 for other in taken))
        taken.append(next(free))
        pen.thick(4).line([taken[-1], _spot(rules, square, _RADIUS - size)])
        pen.thick(4).disc(*_spot(rules, square, _RADIUS), size, None)
    loop = [_spot(rules, square, _RADIUS) for square in (*range(len(rules.track)), 0)]
    with pen.part("hen", state.hen, taken[0], loop):
        pen.disc(*taken[0], _PIECE, GOLD)
        pieces.hen(pen.at(*taken[0], _PIECE * 0.92))
    for fox, (x, y) in enumerate(taken[1:]):
        # The turn of its last die, for a hunter may put it back where it stood.
        moves = int(state.turns) + (int(state.moved) >> fox & 1)
        with pen.part(f"fox {fox}", (moves, int(state.square[fox])), (x, y), loop):
            _draw_fox(pen.at(x, y, _PIECE), rules, fox)
        if (action := _action(rules, state, fox)) is not None:
            pen.target(action, (x - _PIECE, y - _PIECE, 2 * _PIECE, 2 * _PIECE))


def _is_giving(state: RaceState) -> bool:
    return bool(state.phase == Phase.GIVE_DIE and state.ending == Ending.NOT_YET)


def _action(rules: RaceRules, state: RaceState, fox: int) -> int | None:
    """That gives the die to this fox, if it may have it."""
    if not _is_giving(state) or state.moved >> fox & 1:
        return None
    return rules.foxes_from(int(state.player)).index(fox)


def _colour(rules: RaceRules, fox: int) -> str:
    owner = rules.owner(fox)
    return GREY if owner is None else SEAT_COLOURS[owner]


def _draw_fox(pen: Pen, rules: RaceRules, fox: int) -> None:
    pen.thick(0.16).disc(0, 0, 0.95, WHITE, _colour(rules, fox))
    art.fox(pen.at(0, 0, 0.78))
    art.badge(pen.at(0.78, 0.56, 0.5), str(fox), _colour(rules, fox))


def _draw_die(pen: Pen, state: RaceState) -> None:
    if _is_giving(state):
        art.die(pen.at(66, 62, 52), int(state.die), GOLD)
        pen.text(140, 62, f"Which fox gets the {state.die}?", 32, align="start", room=440)
    else:
        pen.text(300, 62, "The race is over" if state.ending else "Rolling…", 32, GREY)


def _draw_fox_row(pen: Pen, game: FleetingFoxes, state: RaceState, fox: int) -> None:
    rules, gap, area = game.rules, int(state.gap[fox]), (0, 0, 584, 104)
    action, owner = _action(rules, state, fox), rules.owner(fox)
    fill = GOLD if gap == 0 else PAPER if action is None else WHITE
    pen.box(area, fill, FAINT if fill == PAPER else INK, 12)
    _draw_fox(pen.at(50, 50, 40), rules, fox)
    whose = "no one's" if owner is None else f"player {owner}"
    pen.text(116, 28, f"Fox {fox}, {whose}", 24, align="start")
    line = f"{gap} behind the hen" if gap else "caught the hen"
    if action is not None:
        after = game.gap_if_given(state, fox)
        line = f"{gap} behind → {after or 'catches her!'}{landing(rules, state, fox)}"
        pen.target(action, area)
    pen.text(116, 60, line, 22, align="start", room=370)
    lap = len(rules.track)
    pen.box((116, 82, 300, 10), FAINT, None)
    pen.box((116, 82, 300 * max(lap - gap, 0) / lap, 10), _colour(rules, fox), None)
    _draw_last_die(pen, int(state.last_die[fox]), is_fresh=bool(state.moved >> fox & 1))


def _draw_last_die(pen: Pen, pips: int, is_fresh: bool) -> None:
    if pips:
        ink = INK if is_fresh else GREY
        art.die(pen.at(536, 40, 30 if is_fresh else 24), pips, WHITE if is_fresh else PAPER, ink)
        pen.text(536, 86, "moved" if is_fresh else "last turn", 16, ink)


def _draw_hen_row(pen: Pen, rules: RaceRules, state: RaceState) -> None:
    pen.box((0, 0, 584, 104), PAPER, FAINT, 12)
    pieces.hen(pen.at(52, 52, 42))
    lead = len(rules.track) + 1 - max(map(int, state.gap[: rules.foxes]))
    pen.text(116, 34, "The hen", 24, align="start")
    line = f"passes a fox in {counted(lead, 'step')}"
    pen.text(116, 68, line if lead > 0 else "is past a fox", 22, align="start", room=360)
    _draw_last_die(pen, int(state.last_hen_die), is_fresh=False)
    for left, (kind, name) in zip((90, 330), [("E", "eggs"), ("H", "hunter")], strict=True):
        _SPECIALS[kind](pen.at(left, 127, 17))
        way = "forward" if SQUARE_BONUS[kind] > 0 else "back"
        pen.text(left + 26, 127, f"{name}: {abs(SQUARE_BONUS[kind])} {way}", 18, GREY, "start")

"""The board, with the hats, the markers and the fox."""

from collections import defaultdict
from collections.abc import Sequence

from fox_envs.drawing import art
from fox_envs.drawing.pen import Pen, stamp, symmetric
from fox_envs.drawing.scene import GOLD, GREY, INK, WHITE, Area, Panel, Point
from fox_envs.engine.records import NONE, Ending
from fox_envs.games.outfoxed.board import Square
from fox_envs.games.outfoxed.game import Outfoxed
from fox_envs.games.outfoxed.picture import pieces
from fox_envs.games.outfoxed.picture.clothes import draw_item
from fox_envs.games.outfoxed.records import SEARCH, OutfoxedState, Phase
from fox_envs.games.outfoxed.rules import OutfoxedRules

_ROOM = Area(28, art.HEADING_HEIGHT + 18, 636, 636)
_STRIP_HEIGHT = 110
_LARGEST_SQUARE = 110
_NUMBER_SIZE = 14
# Hats overflow squares up to this size, to be seen from afar.
_HAT_ROOM = 42
_GRASS, _GRID, _IN_REACH = "#cfe5b4", "#b1cf93", "#fdfde9"
_TRAIL, _EARTH, _START, _USED = "#d9b783", "#7a5230", "#bfe3f7", "#e7e1d3"


def draw_board(panel: Panel, game: Outfoxed, state: OutfoxedState) -> None:
    """The pen that its parts get counts in squares."""
    board, path = game.board, game.board.fox_path(game.rules.track_length)
    height = _ROOM.height - (0 if path else _STRIP_HEIGHT)
    side = min(_ROOM.width / board.width, height / board.height, _LARGEST_SQUARE)
    left = _ROOM.x + (_ROOM.width - side * board.width) / 2
    pen = Pen(panel, left, _ROOM.y + (height - side * board.height) / 2, side, 0.035)

    _draw_ground(pen, game, state)
    _number_squares(pen, board.width, board.height)
    if trail := [_middle(square) for square in path or []]:
        _draw_trail(pen, game.rules, state, trail)
    else:
        _draw_strip(Pen(panel), game.rules, state)
    for paw, space in enumerate(board.paw_spaces):
        _draw_paw_space(pen, game, state, paw, space)
    _fill_space(pen, tuple(board.spaces[board.start]), _START)
    x, y, radius = _largest_square(board.spaces[board.start])
    pen.text(x, y, "START", radius * 0.45, GREY)
    _mark_moves(pen, game, state)
    if trail:
        with pen.part("fox", state.fox, trail[state.fox], trail):
            art.fox(pen.at(*trail[state.fox], 0.72), masked=True)
    _draw_hats(pen, game, state)


def _draw_ground(pen: Pen, game: Outfoxed, state: OutfoxedState) -> None:
    board = game.board
    pen.box((0, 0, board.width, board.height), _GRASS, None)
    for space in _in_reach(game, state):
        for area in _areas(board.spaces[space]):
            _light_up(pen, area)
    _draw_grid(pen, board.width, board.height)


@stamp
def _light_up(pen: Pen, area: Area) -> None:
    pen.box(area, _IN_REACH, None)
    pen.disc(area.x + 0.5, area.y + 0.5, 0.08, GREY, None)


@stamp
def _draw_grid(pen: Pen, width: int, height: int) -> None:
    for row in range(1, height):
        pen.line([(0, row), (width, row)], _GRID)
    for column in range(1, width):
        pen.line([(column, 0), (column, height)], _GRID)
    pen.thick(0.06).box((0, 0, width, height), None)


@stamp
def _number_squares(pen: Pen, width: int, height: int) -> None:
    """Moves are named by row and column."""
    size = _NUMBER_SIZE / pen.scale
    every = 1 if size < 0.6 else 5
    for row in range(every, height + 1, every):
        pen.text(-0.85 * size, row - 0.5, str(row), size, GREY)
    for column in range(every, width + 1, every):
        pen.text(column - 0.5, -0.7 * size, str(column), size, GREY)


def _in_reach(game: Outfoxed, state: OutfoxedState) -> list[int]:
    if state.phase != Phase.MOVE or state.ending != Ending.NOT_YET:
        return []
    steps = game.board.distances[state.hat[state.player]]
    return [space for space, needed in enumerate(steps) if needed <= state.paws]


def _mark_moves(pen: Pen, game: Outfoxed, state: OutfoxedState) -> None:
    board = game.board
    for space in _in_reach(game, state):
        for area in _areas(board.spaces[space]):
            pen.target(game.first_move + space, area)
            if space == board.start or space in board.paw_spaces:
                pen.thick(0.22).box(area, None)
                pen.thick(0.09).box(area, None, WHITE)


def _draw_trail(pen: Pen, rules: OutfoxedRules, state: OutfoxedState, trail: list[Point]) -> None:
    pen.thick(0.42).line(trail, _TRAIL)
    _draw_burrow(pen.at(*trail[-1], 0.48))
    _draw_stops(pen, rules, state, dict(enumerate(trail)), 0.32)


def _draw_strip(pen: Pen, rules: OutfoxedRules, state: OutfoxedState) -> None:
    y, length = _ROOM.y + _ROOM.height - _STRIP_HEIGHT / 2, rules.track_length
    trail = {step: (60 + 560 * step / length, y) for step in range(length + 1)}
    pen.thick(24).line([trail[0], trail[length]], _TRAIL)
    _draw_burrow(pen.at(*trail[length], 34))
    if (gap := 560 * rules.fox_steps / length) > 12:
        _draw_stops(pen, rules, state, trail, min(gap * 0.45, 17))
    with pen.part("fox", state.fox, trail[state.fox]):
        art.fox(pen.at(*trail[state.fox], 34), masked=True)
    pen.text(340, y + 46, f"The fox has gone {state.fox} of {length} steps", 18)


def _draw_stops(
    pen: Pen, rules: OutfoxedRules, state: OutfoxedState, trail: dict[int, Point], radius: float
) -> None:
    """Where each miss would take the fox, numbered by the misses that would then let it escape."""
    stops = range(state.fox + rules.fox_steps, rules.track_length, rules.fox_steps)
    for left, step in enumerate(reversed(stops), start=1):
        art.badge(pen.at(*trail[step], radius), str(left), _EARTH)


@stamp
def _draw_burrow(pen: Pen) -> None:
    for radius, colour in ((1.15, _EARTH), (0.75, INK)):
        top = [(0, 0.8 - 1.7 * radius), (radius, 0.8 - 1.5 * radius), (radius, 0.8), (radius, 0.8)]
        pen.blob(symmetric(top), colour)


def _draw_paw_space(pen: Pen, game: Outfoxed, state: OutfoxedState, paw: int, space: int) -> None:
    board, is_unused = game.board, bool(state.unused >> paw & 1)
    _fill_space(pen, tuple(board.spaces[space]), GOLD if is_unused else _USED)
    x, y, radius = _largest_square(board.spaces[space])
    if is_unused:
        pieces.paw(pen.at(x + radius * 0.08, y + radius * 0.1, radius * 0.56), _EARTH)
    elif state.marker_on[paw] != NONE:
        marker = pen.at(x + radius * 0.16, y + radius * 0.1, radius * 0.72)
        marker.disc(0, 0, 1, WHITE)
        draw_item(marker.at(0, 0, 0.7), game.rules.items[state.marker_on[paw]])
    pen.text(x - radius * 0.68, y - radius * 0.68, board.letter(space), radius * 0.52)
    choosing = state.phase == Phase.CHOOSE and state.ending == Ending.NOT_YET
    if is_unused and choosing and int(state.answered).bit_count() < len(game.rules.items):
        for area in _areas(board.spaces[space]):
            pen.target(SEARCH, area)


@stamp
def _fill_space(pen: Pen, squares: Sequence[Square], colour: str) -> None:
    for area in _areas(squares):
        pen.box(area, colour, colour)
    for row, column in squares:
        corners = [(column, row), (column + 1, row), (column + 1, row + 1), (column, row + 1)]
        beside = [(row - 1, column), (row, column + 1), (row + 1, column), (row, column - 1)]
        for edge, square in enumerate(beside):
            if square not in squares:
                pen.thick(0.06).line([corners[edge], corners[(edge + 1) % 4]])


def _draw_hats(pen: Pen, game: Outfoxed, state: OutfoxedState) -> None:
    sharing = defaultdict(list)
    for seat in range(game.rules.players):
        sharing[int(state.hat[seat])].append(seat)
    for space, seats in sharing.items():
        x, y, radius = _largest_square(game.board.spaces[space])
        is_crowded = len(seats) > 1 or radius > 0.5
        size = (0.56 if radius > 0.5 or not is_crowded else 0.38) * min(1, _HAT_ROOM / pen.scale)
        for place, seat in enumerate(seats):
            # From the bottom right, which leaves a paw space's letter and marker in view longest.
            right, down = [(1, 1), (-1, 1), (1, -1), (-1, -1)][place] if is_crowded else (0, 0)
            hat = pen.at(x + right * radius * 0.55, y + down * radius * 0.55, size)
            with hat.part(f"hat {seat}", space, (0, 0)):
                if seat == state.player and state.ending == Ending.NOT_YET:
                    hat.thick(0.14).disc(0, 0, 1.3, WHITE)
                pieces.detective_hat(hat, seat)


def _middle(square: Square) -> Point:
    return square[1] + 0.5, square[0] + 0.5


def _areas(squares: Sequence[Square]) -> list[Area]:
    """One area if the squares make a rectangle, and otherwise one for each."""
    rows, columns = zip(*squares, strict=True)
    height, width = max(rows) - min(rows) + 1, max(columns) - min(columns) + 1
    if height * width == len(squares):
        return [Area(min(columns), min(rows), width, height)]
    return [Area(column, row, 1, 1) for row, column in squares]


def _largest_square(squares: list[Square]) -> tuple[float, float, float]:
    """The middle and the radius of a square that fits inside a space."""
    x, y, width, height = _areas(squares)[0]
    return x + width / 2, y + height / 2, min(width, height) / 2

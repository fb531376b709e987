"""An Outfoxed! table as text and as a plain picture. Neither shows a forgotten answer."""

import textwrap

from fox_envs.drawing.scene import FAINT, INK, SEAT_COLOURS, WHITE, Box, Label, Scene
from fox_envs.engine.records import NONE, Ending
from fox_envs.games.outfoxed.board import PAW_LETTERS, START, Board
from fox_envs.games.outfoxed.records import CaseState, Loss, Phase
from fox_envs.games.outfoxed.rules import OutfoxedRules

_BOARD_PIXELS = 504
_PANEL_PIXELS = 424
_MARGIN = 12
_TOP = 40
_HEIGHT = 592
_PANEL_COLUMNS = 56
_UNUSED, _START, _PATH, _FOX = "#f0e442", "#bfe3f7", "#e8dcc0", "#8a3b00"


def members(bits: int) -> list[int]:
    return [member for member in range(int(bits).bit_length()) if bits >> member & 1]


def status(rules: OutfoxedRules, state: CaseState) -> str:
    thief = rules.suspects[state.thief].name if state.thief != NONE else ""
    endings: dict[int, str] = {
        Ending.TRUNCATION: "Stopped at the turn limit",
        Ending.WIN: f"The thief is {thief}: all win",
        Loss.WRONG_ACCUSATION: f"Wrong accusation, the thief is {thief}: all lose",
        Loss.WRONG_LAST_CARD: f"The last card is wrong, the thief is {thief}: all lose",
        Loss.NO_CARD_LEFT: "No card is left: all lose",
        Loss.ESCAPE: "The fox escapes: all lose",
    }
    judged = "".join(rules.suspects[card].name for card in members(state.just_turned)[:1])
    phases: dict[int, str] = {
        Phase.CHOOSE: "searches, reveals or accuses",
        Phase.MOVE: f"moves up to {state.paws}",
        Phase.JUDGE: f"keeps or removes {judged}",
        Phase.OPENING_CARD: "turns up the opening cards",
        Phase.SEARCH_THROW: "throws for paws",
        Phase.REVEAL_THROW: "throws for eyes",
        Phase.MARKER: "draws a marker",
        Phase.ANSWER: "puts the marker to the decoder",
        Phase.CARD: "turns up a card",
        Phase.THIEF: "looks at the thief card",
    }
    playing = f"Turn {state.turns + 1}: player {state.player} {phases[state.phase]}"
    return endings.get(state.ending, playing)


def _facts(rules: OutfoxedRules, state: CaseState) -> list[str]:
    items = rules.items

    def clue(item: int) -> str:
        if rules.from_memory and item != state.marker:
            return f"{items[item]} ?"
        return f"{items[item]} {'yes' if state.worn >> item & 1 else 'no'}"

    face_up = [rules.suspects[card] for card in members(state.face_up)]
    return [
        f"Fox: {state.fox} of {rules.track_length} steps",
        f"Clues: {', '.join(map(clue, members(state.answered))) or 'none'}",
        f"Cards: {len(members(state.face_down))} face down, {len(face_up)} face up",
        *(f"  {name}: {', '.join(wears) or 'nothing'}" for name, wears in face_up),
    ]


def _used_spaces(board: Board, state: CaseState) -> set[int]:
    return {space for paw, space in enumerate(board.paw_spaces) if not state.unused >> paw & 1}


def text(rules: OutfoxedRules, board: Board, state: CaseState) -> str:
    grid = [list(row) for row in board.rows]
    for space in _used_spaces(board, state):
        for row, column in board.spaces[space]:
            grid[row][column] = "-"
    if path := board.fox_path(rules.track_length):
        row, column = path[state.fox]
        grid[row][column] = "X"
    for player in reversed(range(rules.players)):
        squares = board.spaces[state.hat[player]]
        row, column = squares[player % len(squares)]
        grid[row][column] = str(player)
    hats = "; ".join(
        f"{player} at {board.space_name(state.hat[player])}" for player in range(rules.players)
    )
    return "\n".join(
        [status(rules, state), *map(" ".join, grid), f"Hats: {hats}", *_facts(rules, state)]
    )


def scene(rules: OutfoxedRules, board: Board, state: CaseState) -> Scene:
    picture = Scene(_BOARD_PIXELS + _PANEL_PIXELS + 32, _HEIGHT)
    picture.add(Label(_MARGIN, _TOP / 2, status(rules, state), 18))
    _draw_board(picture, rules, board, state)

    lines = [line for fact in _facts(rules, state) for line in textwrap.wrap(fact, _PANEL_COLUMNS)]
    spacing = min(22.0, (_HEIGHT - _TOP - _MARGIN) / len(lines))
    for number, line in enumerate(lines):
        y = _TOP + spacing * (number + 0.5)
        picture.add(Label(_BOARD_PIXELS + 2 * _MARGIN, y, line, spacing * 0.68))

    strip = _TOP + _BOARD_PIXELS + _MARGIN
    picture.add(Box(_MARGIN, strip, _BOARD_PIXELS, 20, _PATH, INK))
    fox_x = _MARGIN + _BOARD_PIXELS * (int(state.fox) / rules.track_length)
    picture.add_token(fox_x, strip + 10, 11, _FOX, "X")
    return picture


def _draw_board(picture: Scene, rules: OutfoxedRules, board: Board, state: CaseState) -> None:
    side = min(56.0, _BOARD_PIXELS / max(board.width, board.height))
    path = board.fox_path(rules.track_length) or []
    used = _used_spaces(board, state)

    def point(row: float, column: float) -> tuple[float, float]:
        return _MARGIN + column * side, _TOP + row * side

    for square, space in board.space_at.items():
        kind, (row, column) = board.kind(square), square
        if kind in PAW_LETTERS + START:
            fill = _START if kind == START else FAINT if space in used else _UNUSED
            picture.add(Box(*point(row, column), side, side, fill))
            mark = "-" if space in used else kind
            picture.add(Label(*point(row + 0.5, column + 0.5), mark, side * 0.5, centred=True))
        else:
            fill = _PATH if square in path else WHITE
            picture.add(Box(*point(row, column), side, side, fill, FAINT))
    if path:
        row, column = path[state.fox]
        picture.add_token(*point(row + 0.5, column + 0.5), side * 0.45, _FOX, "X")
    for player in range(rules.players):
        squares = board.spaces[state.hat[player]]
        row, column = squares[player % len(squares)]
        spot = point(row + 0.27 + 0.46 * (player // 2), column + 0.27 + 0.46 * (player % 2))
        picture.add_token(*spot, side * 0.3, SEAT_COLOURS[player], str(player))

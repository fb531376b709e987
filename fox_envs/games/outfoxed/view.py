"""An Outfoxed! table as text. It shows no forgotten answer."""

from fox_envs.engine.records import NONE, Ending
from fox_envs.games.outfoxed.board import Board
from fox_envs.games.outfoxed.records import Loss, OutfoxedState, Phase
from fox_envs.games.outfoxed.rules import OutfoxedRules


def members(bits: int) -> list[int]:
    return [member for member in range(int(bits).bit_length()) if bits >> member & 1]


def status(rules: OutfoxedRules, state: OutfoxedState) -> str:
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


def news(state: OutfoxedState) -> set[int]:
    """From memory: the items whose answers the player in turn has yet to act on."""
    found = state.found if state.phase == Phase.CHOOSE else ()
    return {int(state.marker), *(int(item) - 1 for item in found)} - {NONE}


def _facts(rules: OutfoxedRules, state: OutfoxedState) -> list[str]:
    items = rules.items

    def clue(item: int) -> str:
        if rules.from_memory and item not in news(state):
            return f"{items[item]} ?"
        return f"{items[item]} {'yes' if state.worn >> item & 1 else 'no'}"

    face_up = [rules.suspects[card] for card in members(state.face_up)]
    return [
        f"Fox: {state.fox} of {rules.track_length} steps",
        f"Clues: {', '.join(map(clue, members(state.answered))) or 'none'}",
        f"Cards: {len(members(state.face_down))} face down, {len(face_up)} face up",
        *(f"  {name}: {', '.join(wears) or 'nothing'}" for name, wears in face_up),
    ]


def text(rules: OutfoxedRules, board: Board, state: OutfoxedState) -> str:
    grid = [list(row) for row in board.rows]
    for paw, space in enumerate(board.paw_spaces):
        if not state.unused >> paw & 1:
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
    lines = [status(rules, state), *_with_numbers(grid), f"Hats: {hats}", *_facts(rules, state)]
    return "\n".join(lines)


def _with_numbers(grid: list[list[str]]) -> list[str]:
    """Every other column has its number, which leaves room for two digits."""
    columns = "".join(f"{column:<4}" for column in range(1, len(grid[0]) + 1, 2))
    rows = (f"{number:2}  {' '.join(row)}" for number, row in enumerate(grid, start=1))
    return [f"    {columns}".rstrip(), *rows]

"""The race as text and as a plain picture."""

import math

from fox_envs.drawing.scene import FAINT, INK, SEAT_COLOURS, WHITE, Disc, Label, Scene
from fox_envs.engine.records import Ending
from fox_envs.games.fleeting_foxes.records import Loss, Phase, RaceState
from fox_envs.games.fleeting_foxes.rules import RaceRules

_SIZE = 560
_TRACK_RADIUS = 245
_SQUARE_FILL = {".": WHITE, "E": "#f0e442", "H": "#9bb0a0"}
_NEUTRAL = "#777777"


def fox_name(rules: RaceRules, fox: int) -> str:
    owner = rules.owner(fox)
    return f"fox {fox} ({'neutral' if owner is None else f'player {owner}'})"


def status(state: RaceState) -> str:
    if state.ending == Ending.WIN:
        return f"Player {int(state.winners).bit_length() - 1} catches the hen and wins"
    endings: dict[int, str] = {
        Ending.TRUNCATION: "Stopped at the turn limit",
        Loss.NEUTRAL_FOX: "The neutral fox catches the hen: all lose",
        Loss.HEN: "The hen passes a fox: all lose",
    }
    phases: dict[int, str] = {
        Phase.GIVE_DIE: f"has a {state.die} to give",
        Phase.FOX_ROLL: "rolls a fox die",
        Phase.HEN_ROLL: "rolls the hen die",
    }
    playing = f"Turn {state.turns + 1}: player {state.player} {phases[state.phase]}"
    return endings.get(state.ending, playing)


def _fox_line(rules: RaceRules, state: RaceState, fox: int) -> str:
    moved = f", moved by a {state.last_die[fox]}" if state.moved >> fox & 1 else ""
    return f"{fox_name(rules, fox)}: gap {state.gap[fox]}{moved}"


def text(rules: RaceRules, state: RaceState) -> str:
    def row(square: int, piece: str) -> str:
        return f"{' ' * square}{piece}".ljust(len(rules.track))

    rolled = f", last moved by a {state.last_hen_die}" if state.last_hen_die else ""
    lines = [status(state), rules.track, f"{row(state.hen, '^')}  hen{rolled}"]
    for fox in range(rules.foxes):
        lines.append(f"{row(state.square[fox], str(fox))}  {_fox_line(rules, state, fox)}")
    return "\n".join(lines)


def scene(rules: RaceRules, state: RaceState) -> Scene:
    picture = Scene(_SIZE, _SIZE)
    middle, length = _SIZE / 2, len(rules.track)
    size = min(24.0, math.pi * _TRACK_RADIUS / length - 1)

    def spot(square: int, inward: float = 0) -> tuple[float, float]:
        angle = 2 * math.pi * square / length
        radius = _TRACK_RADIUS - inward
        return middle + radius * math.sin(angle), middle - radius * math.cos(angle)

    for square, kind in enumerate(rules.track):
        picture.add(Disc(*spot(square), size, _SQUARE_FILL[kind], FAINT))
        picture.add(Label(*spot(square), kind.strip("."), size, centred=True))
    picture.add(Disc(*spot(state.hen), size * 0.9, INK))
    picture.add(Label(*spot(state.hen), "hen", size * 0.8, WHITE, centred=True))

    picture.add(Label(middle, middle - 50, status(state), 14, centred=True))
    for fox in range(rules.foxes):
        owner = rules.owner(fox)
        colour = _NEUTRAL if owner is None else SEAT_COLOURS[owner]
        sharing = sum(state.square[other] == state.square[fox] for other in range(fox))
        picture.add_token(*spot(state.square[fox], size + 11 + 21 * sharing), 10, colour, str(fox))
        line = _fox_line(rules, state, fox)
        picture.add(Label(middle, middle - 15 + 22 * fox, line, 14, centred=True))
    return picture

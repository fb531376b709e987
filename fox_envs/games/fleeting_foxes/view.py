"""The race as text."""

from fox_envs.engine.records import Ending
from fox_envs.games.fleeting_foxes.records import Loss, Phase, RaceState
from fox_envs.games.fleeting_foxes.rules import RaceRules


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


def text(rules: RaceRules, state: RaceState) -> str:
    def row(square: int, piece: str) -> str:
        return f"{' ' * square}{piece}".ljust(len(rules.track))

    rolled = f", last moved by a {state.last_hen_die}" if state.last_hen_die else ""
    lines = [status(state), rules.track, f"{row(state.hen, '^')}  hen{rolled}"]
    for fox in range(rules.foxes):
        piece = row(state.square[fox], str(fox))
        moved = f", moved by a {state.last_die[fox]}" if state.moved >> fox & 1 else ""
        lines.append(f"{piece}  {fox_name(rules, fox)}: gap {state.gap[fox]}{moved}")
    return "\n".join(lines)

"""Whether a record that was read from outside is a position of Fleeting Foxes."""

from fox_envs.engine.records import Ending
from fox_envs.games.fleeting_foxes.records import Loss, Phase, RaceState
from fox_envs.games.fleeting_foxes.rules import RaceRules


def is_consistent(rules: RaceRules, state: RaceState) -> bool:
    return bool(
        0 <= state.hen < len(rules.track)
        and 0 <= state.moved < 1 << rules.foxes
        and all(_can_stand(rules, state, fox) for fox in range(rules.foxes))
        and _fits_ending(rules, state)
        and _fits_phase(rules, state)
    )


def _can_stand(rules: RaceRules, state: RaceState, fox: int) -> bool:
    length, square, gap = len(rules.track), int(state.square[fox]), int(state.gap[fox])
    widest = length + (state.moved >> fox & 1)
    if state.ending == Loss.HEN:
        widest += max(rules.hen_die)
    return (
        gap <= widest
        and square == (int(state.hen) - gap) % length
        # Only a fox that has caught the hen stays on a special square.
        and (gap == 0 or rules.track[square] == ".")
    )


def _fits_ending(rules: RaceRules, state: RaceState) -> bool:
    gaps = state.gap[: rules.foxes].tolist()
    catchers = [rules.owner(fox) for fox, gap in enumerate(gaps) if gap == 0]
    if state.ending == Ending.WIN:
        return catchers == [int(state.winners).bit_length() - 1]
    if state.ending == Loss.NEUTRAL_FOX:
        return catchers == [None]
    return not catchers and (state.ending != Loss.HEN or max(gaps) > len(rules.track))


def _fits_phase(rules: RaceRules, state: RaceState) -> bool:
    free = rules.foxes - int(state.moved).bit_count()
    if state.phase == Phase.GIVE_DIE:
        return state.ending == Ending.NOT_YET and free >= 2 and state.die in rules.fox_die
    return state.die == 0 and state.phase == (Phase.FOX_ROLL if free else Phase.HEN_ROLL)

"""Looking two dice ahead: the one in hand, and the best use of each that may follow."""

from fox_agents.fleeting_foxes.lookahead.threats import TO_END, TO_WIN
from fox_envs.arrays import Floats, Records
from fox_envs.engine.bits import bit, count, has, lowest, signed, without_lowest
from fox_envs.engine.compiler import compiled, kernel
from fox_envs.games.fleeting_foxes.play import gap_after
from fox_envs.games.fleeting_foxes.records import RaceState, RaceTables

# Gives a share of 0, and not 0 / 0, where nothing threatens to end the race.
LEAST_THREAT = 1e-30


@kernel
def write_action_values(tables: Records, threats: Floats, states: Records, values: Floats) -> None:
    """Write the value of each legal action."""
    race = tables[0]
    for row in range(len(states)):
        state = states[row]
        free = signed(race.free_places[state.player, state.moved])
        for place in range(signed(race.foxes)):
            if has(free, place):
                values[row, place] = _give_die(race, threats, state, free, place)


@compiled
def _give_die(race: RaceTables, threats: Floats, state: RaceState, free: int, first: int) -> float:
    square, gap = _after(race, state, first, state.die)
    if gap == 0:
        return _owns(race, state, first)
    free &= ~bit(first)
    total = 0.0
    for face in range(race.fox_die_size):
        best, seconds = 0.0, free
        while seconds:
            second = lowest(seconds)
            seconds = without_lowest(seconds)
            to_win = threats[first, 0, square, gap, TO_WIN]
            to_end = threats[first, 0, square, gap, TO_END] + LEAST_THREAT
            for place in range(signed(race.foxes)):
                if place != first and place != second:
                    fox = race.fox_at_place[state.player, place]
                    left = (count(free) - 1) * has(free, place)
                    to_win += threats[place, left, state.square[fox], state.gap[fox], TO_WIN]
                    to_end += threats[place, left, state.square[fox], state.gap[fox], TO_END]
            s, g = _after(race, state, second, race.fox_die[face])
            to_win += threats[second, 0, s, g, TO_WIN]
            to_end += threats[second, 0, s, g, TO_END]
            best = max(best, _owns(race, state, second) if g == 0 else to_win / to_end)
        total += best
    return total / race.fox_die_size


@compiled
def _after(race: RaceTables, state: RaceState, place: int, pips: int) -> tuple[int, int]:
    """The square and gap of the fox at this place once it has moved."""
    fox = race.fox_at_place[state.player, place]
    square = state.square[fox]
    return race.landing[square, pips], gap_after(race, square, state.gap[fox], pips)


@compiled
def _owns(race: RaceTables, state: RaceState, place: int) -> float:
    return 1.0 if race.owner[race.fox_at_place[state.player, place]] == state.player else 0.0

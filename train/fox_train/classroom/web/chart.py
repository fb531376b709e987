"""The page's chart: the win chances of those who hold the seats."""

import threading
from typing import Any

from fox_agents import ValuePolicy
from fox_envs import Decisions, Policy, State
from fox_envs.arrays import Ints
from fox_envs.playing.player import checked_actions
from fox_train.classroom.forecast import FEWEST_GAMES, Forecast, margin_in_points
from fox_train.classroom.match import Match
from fox_train.classroom.record import PERSON
from fox_train.classroom.web.roster import using
from fox_train.classroom.web.tables import Table
from fox_train.evaluation.judge import Weighing

_MOST_POSITIONS = 300
_SECONDS_A_REQUEST = 0.15
# One game's forecast at a time, so that a whole class's take only one game's share of the GIL.
_forecasting = threading.Lock()


def chart(table: Table, match: Match, values: ValuePolicy) -> dict[str, Any]:
    """`match` is a copy of the table's. While `charting`, asking again gives surer figures."""
    decisions = [state for state in match.positions if not state.is_over]
    positions, moves = decisions[-_MOST_POSITIONS:], range(1, len(decisions) + 1)[-_MOST_POSITIONS:]
    held = {name: table.roster.agent(name) for name in table.seats if name != PERSON}
    if None in held.values() or not positions:
        return _reply([], "The chart waits for the solve." * bool(positions), bool(positions))
    # Nobody knows how a person will play, or what an agent would remember in games that never were.
    usable = {
        name: agent
        for name, agent in held.items()
        if agent is not None and agent.initial_memory(match.rules) is None
    }
    players = [usable.get(name, values) for name in table.seats]
    assumed = " ".join(
        f"{'A person' if name == PERSON else name} is assumed to take every starred move."
        for name in dict.fromkeys(table.seats)
        if name not in usable
    )
    is_team = match.state.game.cooperative
    if is_team and all(player is values for player in players):
        basis = f"The line is the starred move's win chance. {assumed}"
        return _reply(_own_chances(moves, positions, values), basis)

    if assumed and values.exact != table.forecast_is_exact:
        table.forecast, table.forecast_is_exact = Forecast(), values.exact
    forecast = table.forecast
    if _forecasting.acquire(blocking=False):
        try:
            forecast.improve(positions, players, _ask, _SECONDS_A_REQUEST)
        finally:
            _forecasting.release()
    if forecast.is_too_slow:
        return _reply([], "These players are too slow for a chart, which needs many games.")
    tallies = forecast.tallies(positions)
    points = [
        {
            "move": move,
            "seat": seat,
            "chance": tally.wins[seat] / tally.games,
            "margin": margin_in_points(tally.games),
        }
        for move, state, tally in zip(moves, positions, tallies, strict=True)
        if tally.games >= FEWEST_GAMES
        for seat in ([state.player] if is_team else range(len(players)))
    ]
    games = max(min(tally.games for tally in tallies), FEWEST_GAMES)
    method = (
        f"From each position, these players play on {games:,} times or more. "
        "A figure's ± is its 95% margin, in points."
    )
    is_growing = not all(tally.is_full for tally in tallies)
    return _reply(points, f"{method} {assumed}", is_growing)


def _reply(points: list[dict[str, Any]], basis: str, is_growing: bool = False) -> dict[str, Any]:
    return {"chart": points, "chart_basis": basis.strip(), "charting": is_growing}


def _own_chances(moves: range, positions: list[State], values: ValuePolicy) -> list[dict[str, Any]]:
    with using(values):
        weighing = Weighing(values, Decisions.of(positions))
        chances = weighing.after(weighing.best).clip(0, 1).tolist()
    return [
        {"move": move, "seat": state.player, "chance": chance}
        for move, state, chance in zip(moves, positions, chances, strict=True)
    ]


def _ask(policy: Policy, decisions: Decisions) -> Ints:
    with using(policy):
        return checked_actions(policy, decisions)

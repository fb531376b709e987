"""`fox play`."""

import io
import secrets
import sys
from pathlib import Path
from typing import Annotated

import typer

from fox_agents import agent_names, load_agent
from fox_agents.registry import respelt
from fox_agents.system.terminal import console
from fox_envs import FoxError
from fox_train.classroom.match import Match
from fox_train.classroom.record import PERSON, reseated
from fox_train.classroom.terminal import Terminal
from fox_train.cli import options

_HUMAN = "human"
_SEAT_HELP = (
    f"'{_HUMAN}' or an agent, once for each seat in order; the last one holds the rest.  "
    "[default: those of a record, you against the baseline, or you as the whole team]"
)


def play_command(
    rules: options.RulesOrRecordArgument,
    seats: Annotated[
        list[str] | None, typer.Option("--seat", metavar="WHO", help=_SEAT_HELP)
    ] = None,
    seed: Annotated[int | None, options.number_option("Chooses the game.  [default: any]")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the record here, however it ends.")
    ] = None,
    settings: options.SetOption = None,
) -> None:
    """Play in the terminal, with any mix of people and agents."""
    if not options.is_record(rules):
        drawn = secrets.randbelow(1_000_000) if seed is None else seed
        match = Match(options.rules_from(rules, settings), drawn)
    elif settings or seed is not None:
        raise FoxError("a record has its own rules and seed, so it takes no others")
    else:
        match = Match.load(Path(rules))
    holders = _holders(match, seats or [])
    if out is not None and (out.suffix.lower() != ".json" or not out.parent.is_dir()):
        raise FoxError(f"{out}: --out takes a .json file in a folder that exists")
    with options.running_agents(holders):
        agents = {
            name: load_agent(name, match.rules, progress=True) for name in {*holders} - {PERSON}
        }
    if not match.state.is_over:
        match.seats = tuple(holders)
    if out is not None:
        # Any trouble with the file shows now, and not after the game.
        match.save(out)
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    try:
        Terminal(match, [agents.get(name) for name in holders]).play()
    finally:
        if out is not None:
            match.save(out)
    console().print(f"\nThat was {match.origin}.")


def _holders(match: Match, given: list[str]) -> list[str]:
    game, players = match.state.game, match.rules.players
    if len(given) > players:
        raise FoxError(f"these rules have {players} seats, not {len(given)}")
    if given:
        seats = [PERSON if name.lower() == _HUMAN else respelt(name, match.rules) for name in given]
        return seats + seats[-1:] * (players - len(seats))
    if match.state.is_over:
        return [PERSON] * players
    usual = [PERSON, *[PERSON if game.cooperative else game.baseline] * (players - 1)]
    seats, missing = reseated(match.seats, usual, agent_names(match.rules))
    if missing:
        raise FoxError(f"{missing} To go on, name each seat's holder with --seat")
    return seats

"""`fox replay`."""

from pathlib import Path
from typing import Annotated

import typer

from fox_agents import load_agent
from fox_agents.registry import load_opponent
from fox_agents.system.files import check_writable
from fox_agents.system.terminal import console, printable
from fox_envs import FoxError, Rules
from fox_envs.catalog import load_game
from fox_envs.engine.chance import FIRST_EVALUATION_GAME
from fox_envs.settings.validation import checked_number
from fox_train.classroom.match import Match
from fox_train.cli import options
from fox_train.evaluation.evaluate import MAX_GAMES

_OUT_HELP = "A .gif, a .txt transcript or a .json record.  [default: print the transcript]"
_GAME_HELP = "Play this game of fox eval, from the seat that the agent has there."


def replay_command(
    rules: options.RulesOrRecordArgument,
    agent: options.AgentOption = None,
    opponent: options.OpponentOption = None,
    seed: Annotated[int | None, options.number_option("Chooses the game.  [default: 0]")] = None,
    game: Annotated[int | None, options.number_option(_GAME_HELP)] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help=_OUT_HELP)] = None,
    seconds: Annotated[float, typer.Option(metavar="S", help="For each frame of a GIF.")] = 1.0,
    width: Annotated[int, options.number_option("Of a GIF, in pixels.")] = 1280,
    settings: options.SetOption = None,
) -> None:
    """Show a seeded game, or a saved one, as a GIF or as text."""
    from fox_train.classroom import replay

    width = checked_number("--width", width, 160, 1920)
    if not 0.02 <= seconds <= 60:
        raise FoxError(f"--seconds should be from 0.02 to 60, not {seconds}")
    if out is not None:
        replay.check_file_name(out)
        check_writable(out)
    if options.is_record(rules):
        if agent or opponent or settings or seed is not None or game is not None:
            raise FoxError("a record has its own rules, seed and moves, so it takes no others")
        match = Match.load(Path(rules))
    else:
        with options.running_agents([agent, opponent]):
            match = _played(options.rules_from(rules, settings), agent, opponent, seed or 0, game)
    if out is None:
        console().print(replay.transcript(match), end="", soft_wrap=True)
    else:
        replay.write_replay(match, out, seconds, width)
        console().print(f"Saved {printable(str(out))}")


def _played(
    rules: Rules, agent: str | None, opponent: str | None, seed: int, game: int | None
) -> Match:
    number = 0
    if game is not None:
        number = FIRST_EVALUATION_GAME + checked_number("--game", game, 0, MAX_GAMES)
    match = Match(rules, seed, number)
    rival = load_opponent(opponent, rules, progress=True)
    own = load_agent(agent or load_game(rules).baseline, rules, opponent=rival, progress=True)
    seats = [rival or own] * rules.players
    seats[number % rules.players] = own
    match.play_out(seats)
    return match

"""`fox replay`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fox_agents import load_agent
from fox_agents.pool import drawn_by, has_pool
from fox_agents.registry import load_task
from fox_agents.system.files import check_writable
from fox_agents.system.terminal import console, printable
from fox_envs import Dealer, FoxError
from fox_envs.engine.chance import FIRST_EVALUATION_GAME
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.validation import checked_number
from fox_envs.task import Task
from fox_train.classroom.match import Match
from fox_train.cli import options
from fox_train.evaluation.evaluate import MAX_GAMES
from fox_train.evaluation.tables import title

_OUT_HELP = "A .gif, a .txt transcript or a .json record.  [default: print the transcript]"
_GAME_HELP = "Play this game of fox eval, from the seat that the agent has there."
_RULE_SET_HELP = "Of a list: play under this one, counting from 0.  [default: by the seed]"


def replay_command(
    rules: options.RulesOrRecordArgument,
    agent: options.AgentOption = None,
    opponent: options.OpponentOption = None,
    partners: options.PartnerOption = None,
    seed: Annotated[int | None, options.number_option("Chooses the game.  [default: 0]")] = None,
    game: Annotated[int | None, options.number_option(_GAME_HELP)] = None,
    rule_set: Annotated[int | None, options.number_option(_RULE_SET_HELP)] = None,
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
        if agent or opponent or partners or settings or {seed, game, rule_set} != {None}:
            raise FoxError("a record has its own rules, seed and moves, so it takes no others")
        match, about = Match.load(Path(rules)), ""
    else:
        rule_sets = options.rule_sets_from(rules, settings)
        place = _place_in(rule_sets, rule_set, seed or 0, game)
        with options.running_agents([agent, opponent, *(partners or [])]):
            task = load_task(rule_sets, opponent, partners, progress=True)
            match, draws = _played(task, place, agent, seed or 0, game)
        about = title(rule_sets) + f", rule set {place}" * rule_sets.is_list + printable(draws)
    if out is None:
        console().print(replay.transcript(match, about), end="", soft_wrap=True)
    else:
        replay.write_replay(match, out, seconds, width, about)
        console().print(f"Saved {printable(str(out))}")


def _place_in(rule_sets: RuleSets, asked: int | None, seed: int, game: int | None) -> int:
    if asked is not None:
        return checked_number("--rule-set", asked, 0, len(rule_sets) - 1)
    if game is not None and len(rule_sets) > 1:
        raise FoxError("with a list, --game also needs the --rule-set that fox eval names for it")
    return seed % len(rule_sets)


def _played(
    task: Task[Any], place: int, agent: str | None, seed: int, game: int | None
) -> tuple[Match, str]:
    """With words on whom its pools drew."""
    number = 0
    if game is not None:
        number = FIRST_EVALUATION_GAME + checked_number("--game", game, 0, MAX_GAMES)
    own = load_agent(agent or task.game.baseline, task, progress=True)
    match = Match.played(task.under(task.rule_sets[place]), own, seed, number)
    drawn = drawn_by(Dealer(seed, number), task.others).name
    return match, f", where the pool drew {drawn}" * has_pool(task)

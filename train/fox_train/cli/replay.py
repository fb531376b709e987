"""`fox replay`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from fox_agents import load_agent
from fox_agents.pool import drawn_by, has_pool
from fox_agents.registry import load_task
from fox_agents.system.files import check_writable
from fox_agents.system.terminal import console, printable
from fox_envs import Dealer, FoxError, Policy
from fox_envs.calls import Calls
from fox_envs.engine.chance import FIRST_EVALUATION_GAME
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.validation import checked_number
from fox_envs.task import Task
from fox_train.classroom.match import Match
from fox_train.cli import options
from fox_train.evaluation.evaluate import MAX_GAMES
from fox_train.evaluation.folder import AgentFiles
from fox_train.evaluation.keeping import EVALUATIONS, folders_in
from fox_train.evaluation.paid_play import is_paid
from fox_train.evaluation.stored_agent import StoredAgent
from fox_train.evaluation.stored_evaluation import StoredEvaluation, is_evaluation
from fox_train.evaluation.tables import title
from fox_train.evaluation.transcript import Transcript

_RULES_HELP = "A preset name, a YAML file, a game record or the folder of an evaluation."
_OUT_HELP = "A .gif, a .txt transcript or a .json record.  [default: print the transcript]"
_GAME_HELP = "Play this game of fox eval, from the seat that the agent has there."
_RULE_SET_HELP = "Of a list: play under this one, counting from 0.  [default: by the seed]"


def replay_command(
    rules: Annotated[str, typer.Argument(metavar="RULES", help=_RULES_HELP)],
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
    heard, seats = replay.Heard(), (opponent, partners or None)
    with options.running_agents([agent, opponent, *(partners or [])]):
        if is_evaluation(rules):
            if settings or {seed, rule_set} != {None}:
                raise FoxError("an evaluation's folder has its own rules and seed")
            stored = StoredEvaluation.load(Path(rules))
            (name, *_), task = stored.names([agent] if agent else []), stored.task(*seats, True)
            game = checked_number("--game", game or 0, 0, stored.settings.games - 1)
            place = game * len(task.rule_sets) // stored.settings.games
            own = load_agent(stored.agent(name, bool(agent)), task, progress=True)
            heard = replay.Heard(stored.transcript(name))
            match, about = _played(task, place, own, stored.settings.seed, game, heard)
        elif options.is_record(rules):
            if agent or opponent or partners or settings or {seed, game, rule_set} != {None}:
                raise FoxError("a record has its own rules, seed and moves, so it takes no others")
            match, about = Match.load(Path(rules)), ""
        else:
            rule_sets = options.rule_sets_from(rules, settings)
            place = _place_in(rule_sets, rule_set, seed or 0, game)
            task = load_task(rule_sets, opponent, partners, progress=True)
            own = load_agent(agent or task.game.baseline, task, progress=True)
            if game is not None and is_paid(task, own):
                heard = replay.Heard(_latest_calls(task, own, seed or 0, game))
            match, about = _played(task, place, own, seed or 0, game, heard)
    if out is None:
        console().print(replay.transcript(match, about, heard), end="", soft_wrap=True)
    else:
        replay.write_replay(match, out, seconds, width, about, heard)
        console().print(f"Saved {printable(str(out))}")


def _latest_calls(task: Task[Any], agent: Policy, seed: int, game: int) -> Transcript | None:
    """Asked again, a model may play another game than the one that was scored."""
    own, wanted = StoredAgent.of(agent, agent.name, task), (StoredAgent.of_others(task), seed)
    for folder, stored in folders_in(EVALUATIONS.parent, task.rule_sets.folder_label):
        if (
            own in stored.agents
            and (stored.opponent, stored.seed) == wanted
            and game < stored.games
        ):
            console(stderr=True).print(printable(f"The replies are those in {folder}."))
            return Transcript(AgentFiles(folder, stored.agents.index(own)).calls)
    warnings.warn(
        "the model is asked again, and may play another game; for a stored one, give the "
        "evaluation's folder in place of the rules",
        stacklevel=1,
    )
    return None


def _place_in(rule_sets: RuleSets, asked: int | None, seed: int, game: int | None) -> int:
    if asked is not None:
        return checked_number("--rule-set", asked, 0, len(rule_sets) - 1)
    if game is not None and len(rule_sets) > 1:
        raise FoxError("with a list, --game also needs the --rule-set that fox eval names for it")
    return seed % len(rule_sets)


def _played(
    task: Task[Any], place: int, agent: Policy, seed: int, game: int | None, calls: Calls
) -> tuple[Match, str]:
    """With words on its rules, and on whom its pools drew."""
    number, rule_sets = 0, task.rule_sets
    if game is not None:
        number = FIRST_EVALUATION_GAME + checked_number("--game", game, 0, MAX_GAMES)
    match = Match.played(task.under(rule_sets[place]), agent, seed, number, calls)
    drawn = f", where the pool drew {drawn_by(Dealer(seed, number), task.others).name}"
    about = f", rule set {place}" * rule_sets.is_list + drawn * has_pool(task)
    return match, title(rule_sets) + printable(about)

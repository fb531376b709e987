"""`fox eval`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, cast

import typer

from fox_agents import ChatModel
from fox_agents.registry import baseline_names, names_in, respelt, runs_code, script_names
from fox_agents.system.terminal import console, printable
from fox_envs import FoxError
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.validation import lower_case
from fox_train.cli import options
from fox_train.cli.models import taking_models
from fox_train.evaluation.contest import Illegal
from fox_train.evaluation.evaluate import evaluate
from fox_train.evaluation.keeping import EVALUATIONS
from fox_train.evaluation.summary import Evaluation, print_evaluation
from fox_train.evaluation.tables import print_paragraph
from fox_train.puzzle_sets.files import names_puzzles
from fox_train.puzzle_sets.scoring import score_puzzles

_MISTAKES_LISTED = 10
_RULES_HELP = f"{options.RULE_SETS_HELP[:-1]}; or puzzles, as FILE.jsonl or standard."
_GAMES_HELP = "Games for each agent.  [default: 10,000, or 20 for a language model]"
_OUT_HELP = (
    "Keep the games here as they end. The same command goes on after a stop.  "
    "[default: for a language model, a new folder in evals/]"
)


@taking_models
def eval_command(
    models: list[ChatModel],
    rules: Annotated[str, typer.Argument(metavar="RULES", help=_RULES_HELP, show_default=False)],
    agents: options.AgentsOption = None,
    opponent: options.OpponentOption = None,
    partners: options.PartnerOption = None,
    games: Annotated[int | None, options.number_option(_GAMES_HELP)] = None,
    seed: options.SeedOption = 0,
    explain: Annotated[
        bool, typer.Option("--explain", help="List each agent's costliest decisions.")
    ] = False,
    solve: options.SolveOption = False,
    csv: options.CsvOption = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT_HELP)] = None,
    unchanged: options.UnchangedOption = False,
    illegal: options.IllegalOption = "raise",
    threads: options.ThreadsOption = None,
    settings: options.SetOption = None,
    details: options.DetailsOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Show each agent's win rate and regret, or its score on puzzles, beside the best script."""
    named, listed = agents or [], explain * _MISTAKES_LISTED
    if names_puzzles(rules):
        unfit = {"--opponent": opponent, "--partner": partners, "--games": games, "--csv": csv}
        unfit |= {"--set": settings, "--solve": solve or None}
        if option := next((name for name, value in unfit.items() if value is not None), None):
            fewer = "; fox puzzles --count N writes fewer" * (option == "--games")
            raise FoxError(f"{option} is for games, and {rules} is a set of puzzles{fewer}")
        with options.running_agents(named), options.explaining_interrupts():
            scores = score_puzzles(
                rules,
                [*models, *named],
                scripts=True,
                seed=seed,
                explain=listed,
                out=out or EVALUATIONS,
                unchanged=unchanged,
                progress=True,
            )
        options.print_json(scores.to_dict()) if as_json else scores.print(console())
        return

    loaded = options.rule_sets_from(rules, settings)
    named = named if named or models else baseline_names(loaded)
    # What is kept or explained is about the agents that were named, and no others.
    if not (as_json or csv or out or explain):
        named = [*named, *_scripts_beside(named, [opponent or "", *(partners or [])], loaded)]
    advice = [] if out or models else ["with --out DIR, an evaluation can go on"]
    try:
        players = [*named, opponent, *(partners or [])]
        with options.running_agents(players), options.explaining_interrupts(*advice):
            evaluation = evaluate(
                loaded,
                [*models, *named],
                opponent=opponent,
                partner=partners or None,
                games=games,
                seed=seed,
                explain=listed,
                solve=solve,
                csv=csv,
                out=out or EVALUATIONS,
                unchanged=unchanged,
                illegal=cast(Illegal, lower_case(illegal)),
                threads=threads,
                progress=True,
            )
    except BaseException as error:
        if isinstance(rest := getattr(error, "evaluation", None), Evaluation):
            if rest.results:
                _show(rest, details, as_json)
            # The first is the error itself.
            for failure in rest.failures[1:]:
                print(f"fox: {printable(failure.headline(rest.others))}", file=sys.stderr)
                print(*map(printable, failure.traceback.splitlines()), sep="\n", file=sys.stderr)
        raise
    _show(evaluation, details, as_json)
    for result in evaluation.results:
        if explain and not as_json and not result.costliest:
            console(stderr=True).print(f"\nNo mistakes of {printable(result.agent)} were found.")
    if (folder := evaluation.folder) and any(each.replies for each in evaluation.results):
        uses = f"fox diagnose {folder} and fox replay {folder} --game N make no new ones"
        print_paragraph([f"The calls are in {folder}; {uses}."], console(stderr=as_json))


def _scripts_beside(agents: Sequence[str], others: list[str], rules: RuleSets) -> list[str]:
    """The baselines, unless a script was named, or the other seats may be slow or cost money."""
    scripts = script_names(rules)
    has_script = any(respelt(agent, rules) in scripts for agent in agents)
    names = [name for each in others for name in names_in(each)]
    is_costly = any(runs_code(name) or respelt(name, rules) == "mcts" for name in names)
    return [] if has_script or is_costly else baseline_names(rules)


def _show(evaluation: Evaluation, details: bool, as_json: bool) -> None:
    if as_json:
        options.print_json(evaluation.to_dict())
    else:
        print_evaluation(evaluation, console(), details)

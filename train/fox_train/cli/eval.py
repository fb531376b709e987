"""`fox eval`."""

import sys
from pathlib import Path
from typing import Annotated, cast

import typer

from fox_agents.registry import baseline_names, names_in, respelt, runs_code, script_names
from fox_agents.system.terminal import console, printable
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.validation import lower_case
from fox_train.cli import options
from fox_train.evaluation.contest import Illegal
from fox_train.evaluation.evaluate import DEFAULT_GAMES, evaluate
from fox_train.evaluation.summary import Evaluation, print_evaluation

_MISTAKES_LISTED = 10
_OUT_HELP = "Keep the games here as they end. The same command goes on after a stop."
_UNCHANGED_HELP = "Your code plays as it did when its games in --out were played."


def eval_command(
    rules: options.RuleSetsArgument,
    agents: options.AgentsOption = None,
    opponent: options.OpponentOption = None,
    partners: options.PartnerOption = None,
    games: Annotated[int, options.number_option("Games for each agent.")] = DEFAULT_GAMES,
    seed: options.SeedOption = 0,
    explain: Annotated[
        bool, typer.Option("--explain", help="List each agent's costliest decisions.")
    ] = False,
    solve: options.SolveOption = False,
    csv: options.CsvOption = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT_HELP)] = None,
    unchanged: Annotated[bool, typer.Option("--unchanged", help=_UNCHANGED_HELP)] = False,
    illegal: options.IllegalOption = "raise",
    threads: options.ThreadsOption = None,
    settings: options.SetOption = None,
    details: options.DetailsOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Show each agent's win rate and regret, beside the best script."""
    loaded = options.rule_sets_from(rules, settings)
    agents = agents or baseline_names(loaded)
    # What is kept or explained is about the agents that were named, and no others.
    if not (as_json or csv or out or explain):
        agents = [*agents, *_scripts_beside(agents, [opponent or "", *(partners or [])], loaded)]
    advice = [] if out else ["with --out DIR, an evaluation can go on"]
    try:
        named = [*agents, opponent, *(partners or [])]
        with options.running_agents(named), options.explaining_interrupts(*advice):
            evaluation = evaluate(
                loaded,
                agents,
                opponent=opponent,
                partner=partners or None,
                games=games,
                seed=seed,
                explain=explain * _MISTAKES_LISTED,
                solve=solve,
                csv=csv,
                out=out,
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


def _scripts_beside(agents: list[str], others: list[str], rules: RuleSets) -> list[str]:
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

"""`fox eval`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, cast

import typer

from fox_agents.registry import baseline_names, load_agent, runs_code
from fox_agents.solvers.cache import identity_of
from fox_agents.system.terminal import console, printable
from fox_envs import Rules
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.validation import lower_case
from fox_train.cli import options
from fox_train.evaluation.evaluate import DEFAULT_GAMES, evaluate
from fox_train.evaluation.games import Illegal
from fox_train.evaluation.summary import Evaluation, print_evaluation

_MISTAKES_LISTED = 10
_OUT_HELP = "Keep the games here as they end. The same command goes on after a stop."
_UNCHANGED_HELP = "Your code plays as it did when its games in --out were played."
_ILLEGAL_HELP = "What an agent's illegal move does: stop it with an error, or lose that game."


def eval_command(
    rules: options.AnyRulesArgument,
    agents: options.AgentsOption = None,
    opponent: options.OpponentOption = None,
    partners: options.PartnerOption = None,
    games: Annotated[int, options.number_option("Games for each agent.")] = DEFAULT_GAMES,
    seed: options.SeedOption = 0,
    explain: Annotated[
        bool, typer.Option("--explain", help="List each agent's costliest decisions.")
    ] = False,
    csv: options.CsvOption = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT_HELP)] = None,
    unchanged: Annotated[bool, typer.Option("--unchanged", help=_UNCHANGED_HELP)] = False,
    illegal: Annotated[str, typer.Option(metavar="raise|forfeit", help=_ILLEGAL_HELP)] = "raise",
    threads: options.ThreadsOption = None,
    settings: options.SetOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Compare agents on the same games, with 95% intervals."""
    loaded = options.any_rules_from(rules, settings)
    agents = agents or baseline_names(loaded)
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
                _show(rest, as_json)
            # The first is the error itself.
            for failure in rest.failures[1:]:
                print(f"fox: {printable(failure.headline(rest.others))}", file=sys.stderr)
                print(*map(printable, failure.traceback.splitlines()), sep="\n", file=sys.stderr)
        raise
    _show(evaluation, as_json)
    if not as_json:
        for note in _notes(evaluation, opponent, explain):
            console(stderr=True).print(f"\n{note}")


def _show(evaluation: Evaluation, as_json: bool) -> None:
    if as_json:
        options.print_json(evaluation.to_dict())
    else:
        print_evaluation(evaluation, console())


def _notes(evaluation: Evaluation, opponent: str | None, explain: bool) -> Iterator[str]:
    if explain:
        for result in evaluation.results:
            if not result.costliest:
                yield f"No mistakes of {printable(result.agent)} were found."
    if evaluation.basis:
        yield printable(evaluation.basis)
    if evaluation.partner and (best := evaluation.reference) and best.kind == "upper_bound":
        yield "No best response to these partners is at hand, so a whole perfect team bounds it."
    if evaluation.reference is not None or evaluation.others == "mcts":
        return
    advice = "For the regret against perfect play, "
    if isinstance(evaluation.rules, RuleSets):
        # Code may have a memory, which no solver can allow for.
        if not runs_code(opponent or ""):
            yield f"{advice}add --agent optimal, which solves them all."
    elif opponent and not _is_cacheable(opponent, evaluation.rules):
        yield f"{advice}add --agent optimal, which solves the game."
    else:
        also = " and this opponent" if opponent else " and partners" * bool(evaluation.partner)
        yield f"{advice}first run fox solve on these rules{also}."


def _is_cacheable(opponent: str, rules: Rules) -> bool:
    return not runs_code(opponent) and identity_of(load_agent(opponent, rules)) is not None

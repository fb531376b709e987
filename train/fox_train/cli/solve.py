"""`fox solve`."""

from typing import Annotated, Any

import typer
from rich.console import Console

import fox_agents
from fox_agents import Solution
from fox_agents.game_agents import solver_for
from fox_agents.pool import has_pool
from fox_agents.registry import load_task
from fox_agents.solvers.shipped import shipped_solution
from fox_agents.system.terminal import console, printable, reporting
from fox_envs import FoxError, Rules
from fox_envs.catalog import load_game
from fox_envs.rule_sets import RuleSets
from fox_envs.task import Task
from fox_train.cli import options
from fox_train.evaluation.answer import POOL_BOUND
from fox_train.evaluation.tables import recall_label, rounded_up, seat_headings, table, title
from fox_train.versions import versions

FORMAT_VERSION = 1
_FACTS = ["kind", "opponent", "value", "by_seat", "exact", "converged", "residual"]
_FACTS += ["exploitability", "perfect_recall", "detail"]


def solve_command(
    rules: options.RulesArgument,
    opponent: options.OpponentOption = None,
    partners: options.PartnerOption = None,
    equilibrium: Annotated[
        bool, typer.Option("--equilibrium", help="Find one policy for all seats of a race.")
    ] = False,
    agent: Annotated[
        str | None,
        typer.Option("--agent", metavar="AGENT", help="Value a memoryless agent exactly."),
    ] = None,
    detail: Annotated[
        int | None,
        options.number_option("Prove a bound this detailed. More is tighter, and costlier."),
    ] = None,
    settings: options.SetOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Work out the win chance of perfect play, or a bound on it."""
    loaded = (rule_sets := options.rule_sets_from(rules, settings)).only()
    if equilibrium and (opponent is not None or agent is not None or partners):
        raise FoxError(
            "--equilibrium takes no --opponent, --partner or --agent: it plays all seats"
        )
    if equilibrium and detail is not None:
        raise FoxError("--equilibrium takes no --detail, which is for a bound")
    with options.running_agents([agent, opponent, *(partners or [])]):
        if equilibrium:
            found = _facts(fox_agents.solve_equilibrium(loaded, progress=True))
        else:
            found = _solved(loaded, agent, opponent, partners or None, detail)
    if as_json:
        about = {"version": FORMAT_VERSION, "game": loaded.game, "rules_hash": loaded.hash}
        options.print_json({**about, **_with_roles(loaded, found), "versions": versions()})
    else:
        _print(rule_sets, found, console())


def _facts(solution: Solution) -> dict[str, Any]:
    return {name: getattr(solution, name) for name in _FACTS}


def _with_roles(rules: Rules, facts: dict[str, Any]) -> dict[str, Any]:
    """A solution has its partners as its opponent."""
    role = "partner" if load_game(rules).cooperative else "opponent"
    reference = (
        {"reference": _with_roles(rules, facts["reference"])} if "reference" in facts else {}
    )
    return facts | {"opponent": None, "partner": None, role: facts["opponent"]} | reference


def _solved(
    rules: Rules,
    agent: str | None,
    opponent: str | None,
    partners: list[str] | None,
    detail: int | None,
) -> dict[str, Any]:
    best = None
    if detail is not None:
        # First, because it may be refused, and loading an agent can take minutes.
        best = fox_agents.solve(
            rules, opponent=opponent, partner=partners, detail=detail, progress=True
        )
    task = load_task(rules, opponent, partners, progress=True)
    policy = None if agent is None else fox_agents.load_agent(agent, task, progress=True)
    with reporting(True) as report:
        solver = solver_for(task)
        played = None if policy is None else solver.policy_value(policy, report)
        best = best or solver.best_known(report)
    facts = _facts(best) | {"has_pool": True} if has_pool(task) else _facts(best)
    if policy is None or played is None:
        return facts
    is_team = load_game(rules).cooperative
    gain = None if is_team else fox_agents.exploitability(rules, policy, progress=True)
    return _facts(played) | {
        "agent": policy.name,
        "exploitability": gain,
        "perfect_recall": policy.reads_state and best.perfect_recall,
        "reference": facts,
        "regret": max(best.value - played.value, 0.0),
    }


def _print(rule_sets: RuleSets, found: dict[str, Any], output: Console) -> None:
    rules = rule_sets.first
    against = found["opponent"] if found["kind"] != "equilibrium" else None
    relation = "beside" if load_game(rules).cooperative else "against"
    output.print(title(rule_sets) + (f" {relation} {printable(against)}" if against else ""))
    listed = [found, found["reference"]] if "reference" in found else [found]
    seats = seat_headings(found["by_seat"])
    output.print()
    output.print(table(["", "win chance", *seats], [_row(each, len(seats)) for each in listed]))
    output.print()
    if "regret" in found:
        at_most = "at most " if found["reference"]["kind"] == "upper_bound" else ""
        output.print(f"Regret: {at_most}{100 * found['regret']:.3f} points.")
    if found["exploitability"] is not None:
        output.print(
            f"Exploitability: {100 * found['exploitability']:.4f} points, "
            "the most that one seat gains by deviating when all play this way."
        )
    for verdict in dict.fromkeys(map(_verdict, listed)):
        output.print(verdict)
    shipped, detail = shipped_solution(Task.of(rules)), listed[-1]["detail"]
    if detail and shipped is not None and (shipped.detail or 0) > detail:
        most = rounded_up(shipped.value)
        output.print(f"The shipped bound, of detail {shipped.detail}, is tighter: at most {most}.")


def _row(facts: dict[str, Any], seats: int) -> list[str]:
    name = {"policy": facts.get("agent"), "equilibrium": "equilibrium"}.get(facts["kind"])
    label = recall_label(name or "perfect play", facts["perfect_recall"])
    if facts["kind"] == "upper_bound":
        return [label, f"at most {rounded_up(facts['value'])}"]
    return [label, *(f"{figure:.3%}" for figure in [facts["value"], *facts["by_seat"][:seats]])]


def _verdict(facts: dict[str, Any]) -> str:
    if facts["kind"] == "upper_bound" and "has_pool" in facts:
        return f"A bound, not the best response. {POOL_BOUND}"
    if facts["kind"] == "upper_bound" and facts["opponent"] is not None:
        return "A bound, not the best response: no whole team of perfect players wins more."
    if facts["kind"] == "upper_bound":
        return (
            f"A proven bound of detail {facts['detail']}, not the optimum. "
            "More --detail can tighten it."
        )
    if not facts["converged"]:
        return f"Not exact: the sweeps did not settle (residual {facts['residual']:.1e})."
    return "Exact."

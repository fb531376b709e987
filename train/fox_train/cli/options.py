"""Arguments that several commands share."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from fox_agents.registry import runs_code
from fox_agents.system.terminal import printable
from fox_envs import FoxError, Rules, load_rules
from fox_envs.catalog import names_a_file
from fox_envs.rule_lists import load_rule_sets
from fox_envs.rule_sets import RuleSets
from fox_envs.settings.files import parse_yaml
from fox_envs.settings.validation import whole_number
from fox_train.classroom.record import MAX_RECORD_BYTES


def _number(text: str) -> int:
    try:
        return whole_number(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def number_option(help: str) -> Any:
    """An option that also reads 1e6 and 1_000_000."""
    return typer.Option(parser=_number, metavar="N", help=help)


RULE_SETS_HELP = "A preset name, a YAML file, or a split such as race-tracks:test."
RulesArgument = Annotated[
    str, typer.Argument(metavar="RULES", help="A preset name or a YAML file.", show_default=False)
]
RuleSetsArgument = Annotated[
    str, typer.Argument(metavar="RULES", help=RULE_SETS_HELP, show_default=False)
]
RulesOrRecordArgument = Annotated[
    str, typer.Argument(metavar="RULES", help="A preset name, a YAML file or a game record.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a rule. May be repeated."),
]
AgentsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        metavar="AGENT",
        help="A built-in name, a run folder, a weights file or module:callable. May be repeated.  "
        "[default: the baselines]",
    ),
]
AgentOption = Annotated[
    str | None, typer.Option(metavar="AGENT", help="Who plays.  [default: the baseline]")
]
CsvOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write every game's result here.")
]
OpponentOption = Annotated[
    str | None,
    typer.Option(
        metavar="AGENT",
        help="Who holds the other seats of a race; pool:A,B draws one for each game.  "
        "[default: greedy]",
    ),
]
PartnerOption = Annotated[
    list[str] | None,
    typer.Option(
        "--partner",
        metavar="AGENT",
        help="Who holds a team's other seats; pool:A,B draws one for each game. "
        "Repeat it for one in each.  [default: the agent]",
    ),
]
SolveOption = Annotated[
    bool, typer.Option("--solve", help="Solve the rules for the regret, however long that takes.")
]
IllegalOption = Annotated[
    str,
    typer.Option(
        metavar="raise|forfeit",
        help="What an agent's illegal move does: stop it with an error, or lose that game.",
    ),
]
UnchangedOption = Annotated[
    bool, typer.Option("--unchanged", help="Your code plays as it did in the games that are kept.")
]
SeedOption = Annotated[int, number_option("Chooses the games.")]
ThreadsOption = Annotated[int | None, number_option("Threads to use.  [default: one a core]")]
DetailsOption = Annotated[
    bool, typer.Option("--details", help="Also print seats, endings and every pair's difference.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, alone on stdout.")]


def rules_from(rules: str, settings: list[str] | None) -> Rules:
    return load_rules(rules, **overrides_from(settings))


def rule_sets_from(rules: str, settings: list[str] | None) -> RuleSets:
    return load_rule_sets(rules, **overrides_from(settings))


def overrides_from(settings: list[str] | None) -> dict[str, Any]:
    overrides = {}
    for setting in settings or []:
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not (key and equals and value):
            raise FoxError(f"--set takes key=value, not {setting!r}")
        if key in overrides:
            raise FoxError(f"--set {key} is given twice; remove one")
        overrides[key] = parse_yaml(value, f"--set {key}") if value[0] in "[{\"'" else value
    return overrides


def is_record(name: str) -> bool:
    """Rules may be JSON too, but only a record has actions."""
    if not names_a_file(name) or not os.path.isfile(name):  # noqa: PTH113 (Path.is_file can raise)
        return False
    with Path(name).open("rb") as file:
        # Without its zero bytes, UTF-16 reads as ASCII.
        content = file.read(MAX_RECORD_BYTES).replace(b"\0", b"")
    # One that was cut short has lost them, but still opens with its rules.
    return re.search(rb'"actions"\s*:\s*\[\s*[-\d\]]|"rules"\s*:\s*\{', content) is not None


@contextlib.contextmanager
def running_agents(agents: Iterable[str | None]) -> Iterator[None]:
    """Find `module:callable` in the current folder, and keep what it prints off stdout."""
    if any(runs_code(agent or "") for agent in agents) and "" not in sys.path:
        sys.path.insert(0, "")
    with contextlib.redirect_stdout(sys.stderr):
        yield


@contextlib.contextmanager
def explaining_interrupts(*advice: str) -> Iterator[None]:
    """Typer would end without a word about how to go on."""
    try:
        yield
    except KeyboardInterrupt as stop:
        print(f"fox: {with_notes('; '.join(['stopped', *advice]), stop)}", file=sys.stderr)
        raise


def with_notes(message: str, error: BaseException) -> str:
    return printable("; ".join([message, *getattr(error, "__notes__", [])]))


def print_json(values: Mapping[str, Any]) -> None:
    print(json.dumps(values, indent=2))

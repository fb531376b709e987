"""`fox diagnose`."""

import contextlib
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from fox_agents.game_agents import game_agents
from fox_agents.system.terminal import console, printable
from fox_envs import FoxError
from fox_envs.settings.validation import lower_case
from fox_envs.task import Task
from fox_train.cli import options
from fox_train.diagnosis.diagnose import DEFAULT_GAMES, Diagnosis, Examiner
from fox_train.diagnosis.folder import PAGE_FILE, claimed, figures_of, write_files
from fox_train.diagnosis.side_by_side import LeftOut, SideBySide, check_count
from fox_train.evaluation import entrants
from fox_train.evaluation.contest import Illegal
from fox_train.evaluation.entrants import Entrant
from fox_train.evaluation.evaluate import checked_rules
from fox_train.evaluation.failures import carrying
from fox_train.evaluation.tables import print_paragraph

_AGENT_HELP = (
    "A built-in name, a run folder, a weights file or module:callable. Repeat it to put agents "
    "side by side.  [default: the baseline]"
)
_OUT_HELP = "For the page, the decisions and the figures.  [default: a new folder in diagnoses/]"
_NO_CRITIC_HELP = "Do not hold the agent's own values against its true ones."


def diagnose_command(
    rules: options.RuleSetsArgument,
    agents: Annotated[
        list[str] | None, typer.Option("--agent", metavar="AGENT", help=_AGENT_HELP)
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT_HELP)] = None,
    opponent: options.OpponentOption = None,
    partners: options.PartnerOption = None,
    games: Annotated[int, options.number_option("Games for each agent.")] = DEFAULT_GAMES,
    seed: options.SeedOption = 0,
    no_critic: Annotated[bool, typer.Option("--no-critic", help=_NO_CRITIC_HELP)] = False,
    solve: options.SolveOption = False,
    illegal: options.IllegalOption = "raise",
    threads: options.ThreadsOption = None,
    settings: options.SetOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Say where an agent's regret goes, and write a page with pictures."""
    loaded, illegal = options.rule_sets_from(rules, settings), lower_case(illegal)
    checked_rules(loaded, False, illegal)
    names = agents or [loaded.first_game.baseline]
    check_count(len(names))
    progress = _Progress()
    with options.explaining_interrupts(), claimed(out, loaded) as folder:
        with options.running_agents([*names, opponent, *(partners or [])]):
            task = entrants.task_of(loaded, opponent, partners or None, progress=True)
            terms = games, seed, solve, cast(Illegal, illegal), threads
            examiner = Examiner(task, entrants.listed(names), *terms, progress=True)
            progress.diagnose(examiner, [(name, _loaded(name, task)) for name in names], no_critic)
        if progress.found:
            compared = SideBySide(progress.found, progress.left_out)
            unwritten = write_files(folder, compared)
            _show(compared, as_json)
            progress.errors += unwritten
            if not unwritten:
                console(stderr=as_json).print(f"\nThe page is {printable(str(folder / PAGE_FILE))}")
        progress.raise_any()


def _loaded(name: str, task: Task[Any]) -> Entrant:
    """Now, so that a misspelt name is told before any game. One that has to solve can wait."""
    solved = game_agents(task.rules).solver.agents
    if entrants.built_in_name(name, task.rule_sets) in solved:
        return name
    return entrants.loaded(name, task.rule_sets, progress=True)


class _Progress:
    """What has been found, whatever went wrong since."""

    def __init__(self) -> None:
        self.found: list[Diagnosis] = []
        self.left_out: list[LeftOut] = []
        self.errors: list[BaseException] = []

    def diagnose(
        self, examiner: Examiner, agents: list[tuple[str, Entrant]], no_critic: bool
    ) -> None:
        finished = []
        try:
            for name, agent in agents:
                with self._outlasting(f"the diagnosis of {name} failed", name):
                    self.found.append(examiner.diagnose(None, agent, not no_critic))
                    finished.append(name)
            for at, name in enumerate(finished):
                with self._outlasting(f"the checkpoints of {name} were not judged"):
                    self.found[at] = examiner.with_checkpoints(self.found[at], name)
        except (KeyboardInterrupt, SystemExit) as stop:
            self.errors.insert(0, stop)

    @contextlib.contextmanager
    def _outlasting(self, note: str, agent: str | None = None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if agent is not None:
                self.left_out.append(LeftOut(agent, _in_a_line(error)))
            self.errors.append(carrying(error, [note]))

    def raise_any(self) -> None:
        """The first error, after a word on each of the others."""
        for error in self.errors[1:]:
            if isinstance(error, FoxError | OSError):
                print(f"fox: {options.with_notes(str(error), error)}", file=sys.stderr)
            else:
                lines = "".join(traceback.format_exception(error)).splitlines()
                print(*map(printable, lines), sep="\n", file=sys.stderr)
        if self.errors:
            raise self.errors[0]


def _in_a_line(error: Exception) -> str:
    is_ours = isinstance(error, FoxError)
    return str(error) if is_ours else traceback.format_exception_only(error)[0].strip()


def _show(compared: SideBySide, as_json: bool) -> None:
    if as_json:
        options.print_json(figures_of(compared))
        return
    output = console()
    for at, found in enumerate(compared.found):
        output.line(2 * bool(at))
        found.print(output)
    print_paragraph(compared.comparisons(), output)

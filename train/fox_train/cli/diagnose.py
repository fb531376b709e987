"""`fox diagnose`."""

import contextlib
import dataclasses
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, cast

import typer

from fox_agents import ChatModel
from fox_agents.pool import name_of
from fox_agents.system.terminal import console, printable
from fox_envs import FoxError
from fox_envs.settings.validation import lower_case
from fox_train.cli import options
from fox_train.cli.models import taking_models
from fox_train.diagnosis.diagnose import Diagnosis
from fox_train.diagnosis.examiner import Examiner
from fox_train.diagnosis.folder import PAGE_FILE, claimed, figures_of, write_files
from fox_train.diagnosis.side_by_side import LeftOut, SideBySide, check_count
from fox_train.evaluation.contest import Illegal
from fox_train.evaluation.entrants import Entrant
from fox_train.evaluation.evaluate import checked_rules
from fox_train.evaluation.failures import carrying
from fox_train.evaluation.keeping import EVALUATIONS
from fox_train.evaluation.stored_evaluation import StoredEvaluation, is_evaluation
from fox_train.evaluation.tables import print_paragraph

_RULES_HELP = f"{options.RULE_SETS_HELP[:-1]}; or the folder of an evaluation."
_GAMES_HELP = "Games for each agent.  [default: 20,000, or 20 for a language model]"
_AGENT_HELP = (
    "A built-in name, a run folder, a weights file or module:callable. Repeat it to put agents "
    "side by side.  [default: the baseline]"
)
_OUT_HELP = "For the page, the decisions and the figures.  [default: a new folder in diagnoses/]"
_NO_CRITIC_HELP = "Do not hold the agent's own values against its true ones."


@taking_models
def diagnose_command(
    models: list[ChatModel],
    rules: Annotated[str, typer.Argument(metavar="RULES", help=_RULES_HELP, show_default=False)],
    agents: Annotated[
        list[str] | None, typer.Option("--agent", metavar="AGENT", help=_AGENT_HELP)
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_OUT_HELP)] = None,
    opponent: options.OpponentOption = None,
    partners: options.PartnerOption = None,
    games: Annotated[int | None, options.number_option(_GAMES_HELP)] = None,
    seed: Annotated[int | None, options.number_option("Chooses the games.  [default: 0]")] = None,
    no_critic: Annotated[bool, typer.Option("--no-critic", help=_NO_CRITIC_HELP)] = False,
    solve: options.SolveOption = False,
    unchanged: options.UnchangedOption = False,
    illegal: options.IllegalOption = "raise",
    threads: options.ThreadsOption = None,
    settings: options.SetOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Say where an agent's regret goes, and write a page with pictures."""
    named, illegal = agents or [], lower_case(illegal)
    entered: list[Entrant] = [*models, *named]
    if is_stored := is_evaluation(rules):
        if models or settings:
            raise FoxError("an evaluation's folder has its own rules and models")
        loaded = StoredEvaluation.load(Path(rules)).rule_sets
    else:
        loaded = options.rule_sets_from(rules, settings)
        entered = entered or [loaded.first_game.baseline]
    checked_rules(loaded, False, illegal)
    check_count(len(entered))
    progress = _Progress()
    with options.explaining_interrupts(), claimed(out, loaded) as folder:
        with options.running_agents([*named, opponent, *(partners or [])]):
            examiner = Examiner(
                rules if is_stored else loaded,
                entered,
                opponent=opponent,
                partner=partners or None,
                games=games,
                seed=seed,
                solve=solve,
                illegal=cast(Illegal, illegal),
                threads=threads,
                progress=True,
            )
            check_count(len(examiner.agents))
            progress.diagnose(examiner, not no_critic, unchanged)
        if progress.found:
            compared = SideBySide(progress.found, progress.left_out)
            unwritten = write_files(folder, compared)
            _show(compared, as_json)
            progress.errors += unwritten
            if not unwritten:
                console(stderr=as_json).print(f"\nThe page is {printable(str(folder / PAGE_FILE))}")
        progress.raise_any()
    # Only now, so that until all have finished, the same command goes on with each one's calls.
    for found in progress.found:
        found.evaluation.write_result()


class _Progress:
    """What has been found, whatever went wrong since."""

    def __init__(self) -> None:
        self.found: list[Diagnosis] = []
        self.left_out: list[LeftOut] = []
        self.errors: list[BaseException] = []

    def diagnose(self, examiner: Examiner, critic: bool, unchanged: bool) -> None:
        names, finished = [name or name_of(agent) for name, agent in examiner.agents], []
        try:
            for at, name in enumerate(names):
                with self._outlasting(f"the diagnosis of {name} failed", name):
                    findings = examiner.diagnose(at, critic, EVALUATIONS, unchanged)
                    self.found.append(Diagnosis(*findings))
                    finished.append(at)
            for place, at in enumerate(finished):
                with self._outlasting(f"the checkpoints of {names[at]} were not judged"):
                    judged = examiner.checkpoints(at)
                    self.found[place] = dataclasses.replace(self.found[place], checkpoints=judged)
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

"""The `fox` command."""

import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from fox_agents.system.terminal import printable
from fox_envs.errors import FoxError, is_from_users_code
from fox_train.cli.bench import bench_command
from fox_train.cli.diagnose import diagnose_command
from fox_train.cli.eval import eval_command
from fox_train.cli.export import export_command
from fox_train.cli.options import with_notes
from fox_train.cli.play import play_command
from fox_train.cli.plot import plot_command
from fox_train.cli.puzzles import puzzles_command
from fox_train.cli.replay import replay_command
from fox_train.cli.report import report_command
from fox_train.cli.rules import rules_command
from fox_train.cli.schema import schema_command
from fox_train.cli.serve import serve_command
from fox_train.cli.solve import solve_command
from fox_train.cli.sweep import sweep_command
from fox_train.cli.tournament import tournament_command
from fox_train.cli.train import train_command
from fox_train.training.interrupts import ending_as_first_process
from fox_train.versions import versions

USAGE_ERROR = 2
_LONGEST_MESSAGE = 1000

app = typer.Typer(
    help="Outfoxed! and Fleeting Foxes: train and compare agents, and solve and play the games.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("rules")(rules_command)
app.command("train")(train_command)
app.command("eval")(eval_command)
app.command("diagnose")(diagnose_command)
app.command("solve")(solve_command)
app.command("tournament")(tournament_command)
app.command("sweep")(sweep_command)
app.command("plot")(plot_command)
app.command("report")(report_command)
app.command("replay")(replay_command)
app.command("play")(play_command)
app.command("serve")(serve_command)
app.command("puzzles")(puzzles_command)
app.command("export")(export_command)
app.command("schema")(schema_command)
app.command("bench")(bench_command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"fox-envs {versions()['fox-envs']}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """`--version` is answered as it is parsed."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. A user's mistake is one line on stderr, and exit status 2."""
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with warnings.catch_warnings(), ending_as_first_process():
        warnings.showwarning = _show_warning
        try:
            if sum(each.partition("=")[0] == "--opponent" for each in arguments) > 1:
                raise FoxError("give one --opponent; to draw one for each game, write pool:A,B")
            return int(app(list(arguments) or ["--help"], "fox", standalone_mode=False) or 0)
        except (FoxError, OSError) as error:
            if is_from_users_code(error):
                raise
            message = with_notes(str(error), error)
        except SystemExit as ending:
            # Typer takes every broken pipe for a closed stdout, and ends without a word.
            if (cause := ending.__context__) is not None and is_from_users_code(cause):
                raise cause from cause.__cause__
            raise
        except Exception as error:
            # Typer's usage errors have no public class.
            if getattr(error, "exit_code", None) != USAGE_ERROR:
                raise
            message = error.format_message()  # type: ignore[attr-defined]
    if len(message) > _LONGEST_MESSAGE:
        # It quotes something huge. The place comes first, and the fix last.
        message = f"{message[: _LONGEST_MESSAGE // 2]} ... {message[-_LONGEST_MESSAGE // 2 :]}"
    print(f"fox: {printable(message)}", file=sys.stderr)
    return USAGE_ERROR


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"fox: warning: {printable(str(message))}", file=sys.stderr)

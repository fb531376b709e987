"""`fox sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from fox_agents.system.terminal import console, printable
from fox_envs import FoxError
from fox_train.cli import options
from fox_train.cli.sweep_tables import print_tasks
from fox_train.evaluation.tables import table
from fox_train.reports.standard import tables
from fox_train.reports.standard.files import PAGE_FILE
from fox_train.runs.run_folder import RUNS
from fox_train.sweeps.sweep import sweep

SOME_FAILED = 1
_FILE_HELP = "The sweep, as YAML; or the benchmark: standard, standard-short or standard-v1."
_ALGORITHM_HELP = (
    "Train this too, besides those in the file: a name or module:Class. May be repeated."
)


def sweep_command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_FILE_HELP)],
    address: Annotated[
        str | None, typer.Argument(metavar="[--ray [ADDRESS]]", help="A Ray cluster to join.")
    ] = None,
    ray: Annotated[bool, typer.Option("--ray", help="Run on Ray, by default locally.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="[default: runs/ and the file's name]")
    ] = None,
    workers: Annotated[
        int | None, options.number_option("Runs at once on this machine.  [default: one a core]")
    ] = None,
    algorithms: Annotated[
        list[str] | None, typer.Option("--algorithm", metavar="NAME", help=_ALGORITHM_HELP)
    ] = None,
) -> None:
    """Train seeds × settings. Run it again to finish what is left."""
    if address is not None and not ray:
        raise FoxError(f"unexpected argument {address!r}; an address follows --ray")
    out = out or RUNS / file.stem
    algorithms, again = algorithms or [], "run the sweep again to finish it"
    with options.running_agents(algorithms), options.explaining_interrupts(again):
        found = sweep(
            file, out, algorithms=algorithms, workers=workers, ray=address or ray, progress=True
        )
    if found.report is None:
        print_tasks(found.finished, console())
    else:
        for each in tables.scores(found.report).on_its_side(), tables.headline(found.report):
            console().print(table(each.headings, each.rows, each.names), f"\n{each.key}\n")
        console().print(f"The report is {printable(str(out / PAGE_FILE))}")
    console().print(f"{len(found.finished)} finished runs are in {printable(str(out))}")
    if found.earlier:
        console().print(f"{found.earlier} had finished before; to train anew, give another --out")
    for folder, reason in found.failed.items():
        console(stderr=True).print(printable(f"fox: {folder} failed: {reason}"))
    if found.failed:
        raise typer.Exit(SOME_FAILED)

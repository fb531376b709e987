"""Consoles and progress bars. Users' text is never read as markup or as control codes."""

import contextlib
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_UNBOUNDED_WIDTH = 10_000


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = _UNBOUNDED_WIDTH
    return made


def progress_bar(shown: bool) -> Progress:
    """A bar on stderr, which appears only in a terminal."""
    errors = console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=errors,
        transient=True,
        redirect_stdout=False,
        disable=not (shown and errors.is_terminal),
    )


@contextlib.contextmanager
def reporting(shown: bool) -> Iterator[Callable[[str, float], None]]:
    """A function that takes an activity and the share of it that is done, and shows them."""
    with progress_bar(shown) as bar:
        task = bar.add_task("", total=1.0, visible=False)

        def report(activity: str, share: float) -> None:
            if printable(activity) != bar.tasks[0].description:
                bar.reset(task, description=printable(activity), visible=True)
            bar.update(task, completed=share)

        yield report

"""Consoles and progress bars. Users' text is never read as markup or as control codes."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console
from rich.live import Live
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
    """A bar on stderr, which appears only in a terminal or a notebook."""
    errors = console(stderr=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=errors,
        transient=True,
        redirect_stdout=False,
        disable=not (shown and (errors.is_terminal or errors.is_jupyter)),
    )
    if errors.is_jupyter:
        bar.live = _InNotebook(bar)
    return bar


class _InNotebook(Live):
    """One output that is kept up to date. Rich's own would need ipywidgets."""

    def __init__(self, bar: Progress) -> None:
        super().__init__(console=bar.console)
        self._bar, self._showing, self._ended = bar, threading.Lock(), threading.Event()
        self._output: Any = None

    def start(self, refresh: bool = False) -> None:
        threading.Thread(target=self._keep_fresh, daemon=True).start()

    def stop(self) -> None:
        self._ended.set()
        self.refresh()

    def refresh(self) -> None:
        from IPython.display import display

        tasks = self._bar.tasks
        if not any(task.visible for task in tasks):
            return
        with self._showing:
            table = self._bar.make_tasks_table(tasks)
            if self._output is None:
                self._output = display(table, display_id=True)  # type: ignore[no-untyped-call]
            else:
                self._output.update(table)

    def _keep_fresh(self) -> None:
        while not self._ended.wait(1 / self.refresh_per_second):
            self.refresh()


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
        bar.update(task, completed=1.0)

"""Consoles and progress bars. Users' text is never read as markup or as control codes."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_UNBOUNDED_WIDTH = 10_000
# Shorter work writes nothing to a log.
_QUIET_SECONDS = 10
# Some CI services end a job that is silent for ten minutes.
_LONGEST_SILENCE = 300
_SECONDS_BETWEEN_LOOKS = 1.0

clock: Callable[[], float] = time.monotonic


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = _UNBOUNDED_WIDTH
    return made


def progress_bar(shown: bool) -> Progress:
    """On stderr: a bar in a terminal or a notebook, and otherwise a plain line now and then."""
    errors = console(stderr=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=errors,
        transient=True,
        redirect_stdout=False,
        disable=not shown,
    )
    if errors.is_jupyter:
        bar.live = _InNotebook(bar)
    # FORCE_COLOR, which CI often sets, makes Rich take a log for a terminal.
    elif not (errors.is_interactive and errors.file.isatty()):
        bar = _Logged(errors, shown)
    return bar


class _Spell:
    """Work without a long pause. One command may have many bars, in a row or nested."""

    def __init__(self) -> None:
        self._began = self._due = 0.0
        self._active: float | None = None
        self._lock = threading.Lock()

    def join(self) -> None:
        with self._lock:
            now = clock()
            if self._active is None or now - self._active > _QUIET_SECONDS:
                self._began, self._due = now, now + _QUIET_SECONDS
            self._active = now

    def due(self) -> float | None:
        """The seconds so far, if it is time for a line. Lines get rarer as the work goes on."""
        with self._lock:
            self._active = now = clock()
            if now < self._due:
                return None
            seconds = now - self._began
            self._due = now + min(max(seconds / 4, _QUIET_SECONDS), _LONGEST_SILENCE)
            return seconds


_spell = _Spell()


class _Logged(Progress):
    """Lines for a file or a pipe. A thread keeps them coming while one step takes long."""

    def __init__(self, errors: Console, shown: bool) -> None:
        super().__init__(console=errors, disable=True)
        self._shown, self._ended = shown, threading.Event()

    def start(self) -> None:
        if self._shown:
            _spell.join()
            threading.Thread(target=self._keep_telling, daemon=True).start()

    def stop(self) -> None:
        self._ended.set()

    def update(self, *task: Any, **changes: Any) -> None:
        super().update(*task, **changes)
        self._tell()

    def _tell(self) -> None:
        tasks = [task for task in self.tasks if task.visible and not task.finished]
        if self._shown and tasks and (seconds := _spell.due()) is not None:
            task = tasks[-1]
            spent = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"
            line = f"{printable(task.description)} ({int(task.percentage)}% done after {spent})"
            # A reader that has gone away should not cost the work.
            with contextlib.suppress(OSError, ValueError):
                print(line, file=self.console.file, flush=True)

    def _keep_telling(self) -> None:
        while not self._ended.wait(_SECONDS_BETWEEN_LOOKS):
            self._tell()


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

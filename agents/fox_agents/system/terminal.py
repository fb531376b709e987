"""Consoles and progress bars. Users' text is never read as markup or as control codes."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator
from typing import TypeAlias

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_Report: TypeAlias = Callable[[str, float], None]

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


@contextlib.contextmanager
def reporting(shown: bool) -> Iterator[_Report]:
    """A function that takes an activity and the share of it that is done, and shows them.

    On stderr: a bar in a terminal or a notebook, and otherwise a plain line now and then. A share
    that falls starts a new stage.
    """
    errors = console(stderr=True)
    # FORCE_COLOR, which CI often sets, makes Rich take a log for a terminal.
    is_screen = errors.is_interactive and errors.file.isatty()
    display = _in_notebook if errors.is_jupyter else _in_terminal if is_screen else _in_log
    with display(errors) if shown else contextlib.nullcontext(lambda *_: None) as show:
        yield lambda activity, share: show(printable(activity), share)


@contextlib.contextmanager
def _in_terminal(errors: Console) -> Iterator[_Report]:
    words = TextColumn("{task.description}", markup=False)
    columns = words, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=errors, transient=True, redirect_stdout=False) as bar:
        line = bar.add_task("", total=1.0, visible=False)

        def show(activity: str, share: float) -> None:
            if share < bar.tasks[0].completed or not bar.tasks[0].visible:
                bar.reset(line, description=activity, visible=True)
            bar.update(line, description=activity, completed=share)

        yield show


@contextlib.contextmanager
def _in_notebook(_errors: Console) -> Iterator[_Report]:
    """Rich's bar would need ipywidgets there. tqdm's is plain text."""
    from tqdm import tqdm

    shape = "{desc} {bar:30} {percentage:3.0f}% {remaining}"
    # At position 0, nested bars share a line. A notebook cannot move its cursor up.
    start = functools.partial(tqdm, total=1000, bar_format=shape, leave=False, position=0)
    bar = start(disable=True)

    def show(activity: str, share: float) -> None:
        nonlocal bar
        done = min(round(1000 * share), 1000)
        if bar.disable or done < bar.n:
            bar.close()
            bar = start(desc=activity, initial=done)
        bar.set_description_str(activity, refresh=activity != bar.desc)
        bar.update(done - bar.n)

    try:
        yield show
    finally:
        bar.close()


@contextlib.contextmanager
def _in_log(errors: Console) -> Iterator[_Report]:
    """A thread keeps the lines coming while one step takes long."""
    latest, ended = ("", 1.0), threading.Event()

    def tell() -> None:
        activity, share = latest
        if share < 1 and (seconds := _spell.due()) is not None:
            spent = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"
            line = f"{activity} ({int(100 * share)}% done after {spent})"
            # A reader that has gone away should not cost the work.
            with contextlib.suppress(OSError, ValueError):
                print(line, file=errors.file, flush=True)

    def keep_telling() -> None:
        while not ended.wait(_SECONDS_BETWEEN_LOOKS):
            tell()

    def show(activity: str, share: float) -> None:
        nonlocal latest
        latest = activity, share
        tell()

    _spell.join()
    threading.Thread(target=keep_telling, daemon=True).start()
    try:
        yield show
    finally:
        ended.set()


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

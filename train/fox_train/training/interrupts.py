"""Tidying up when the user presses Ctrl-C or ends the process."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event. A second one interrupts as usual."""
    asked = threading.Event()
    if not _may_handle(signal.SIGINT, signal.default_int_handler):
        yield asked
        return

    def note(*_: object) -> None:
        asked.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield asked
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextlib.contextmanager
def before_termination(tidy: Callable[[], None]) -> Iterator[None]:
    """A SIGTERM calls `tidy`, and then ends the process as usual."""
    if not _may_handle(signal.SIGTERM, signal.SIG_DFL):
        yield
        return

    def end(*_: object) -> None:
        tidy()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGTERM, end)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _may_handle(kind: signal.Signals, default: object) -> bool:
    """A handler that the host program set stays, and only the main thread can set one."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    return in_main_thread and signal.getsignal(kind) is default

"""Running the app."""

import contextlib
import gc
import logging
import signal
import socket
import sys
import threading
from collections.abc import Iterator, Sequence

from waitress.server import create_server

from fox_agents.system.terminal import console
from fox_envs import FoxError
from fox_train.classroom.web.app import MAX_REQUEST_BYTES, make_app
from fox_train.classroom.web.guard import Guard
from fox_train.classroom.web.menu import Menu
from fox_train.classroom.web.tables import MAX_GAMES
from fox_train.training.interrupts import before_termination

# A browser keeps up to six connections open.
_CONNECTIONS = 2 * MAX_GAMES
# A move gives up the GIL dozens of times, and each time may wait this long to get it back.
_SWITCH_SECONDS = 0.001
# A picture makes thousands of objects, so the usual 700 would bring on full collections.
_OBJECTS_A_COLLECTION = 10_000


def serve(menu: Menu, host: str, port: int, proxies: Sequence[str] = ()) -> None:
    """Until Ctrl-C."""
    if not host:
        raise FoxError("--host needs an address")
    guard = Guard(host, proxies)
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET
        )
    except (OSError, TypeError, UnicodeError) as error:
        raise FoxError(f"cannot listen on {host}, port {port}: {error}; try --port 0") from None
    # Otherwise each full collection would stop every game to walk all that was imported.
    gc.freeze()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    sys.setswitchinterval(_SWITCH_SECONDS)
    # It warns of a queue while its threads are still starting.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        make_app(menu, guard),
        sockets=[listener],
        max_request_body_size=MAX_REQUEST_BYTES,
        max_request_header_size=16 * 1024,
        connection_limit=_CONNECTIONS,
        # Requests that wait for a worker must leave a thread for every other.
        threads=_CONNECTIONS,
        channel_timeout=30,
    )
    address = f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}/"
    reach = "" if guard.is_local else " Anyone who can reach this machine can play."
    if guard.proxies:
        address, reach = guard.proxies[0].url, f" The proxy must lead to {address} here.{reach}"
    console().print(f"Open {address} in a browser; Ctrl-C stops.{reach}")
    try:
        # However it is ended, the runs' files go with it.
        with before_termination(menu.close), _hangup_terminates():
            server.run()
    finally:
        server.close()
        menu.close()


@contextlib.contextmanager
def _hangup_terminates() -> Iterator[None]:
    """Closing the terminal sends that signal, unless it is ignored, as under nohup."""
    hangup = getattr(signal, "SIGHUP", None)
    is_main = threading.current_thread() is threading.main_thread()
    if hangup is None or not is_main or signal.getsignal(hangup) is not signal.SIG_DFL:
        yield
        return
    signal.signal(hangup, lambda *_: signal.raise_signal(signal.SIGTERM))
    try:
        yield
    finally:
        signal.signal(hangup, signal.SIG_DFL)

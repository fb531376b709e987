"""Running the app."""

import logging
import socket

from waitress.server import create_server

from fox_agents.system.terminal import console
from fox_envs import FoxError
from fox_train.classroom.web.app import MAX_REQUEST_BYTES, make_app
from fox_train.classroom.web.guard import Guard
from fox_train.classroom.web.menu import Menu
from fox_train.classroom.web.tables import MAX_GAMES


def serve(menu: Menu, host: str, port: int) -> None:
    """Until Ctrl-C."""
    if not host:
        raise FoxError("--host needs an address")
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET
        )
    except (OSError, TypeError, UnicodeError) as error:
        raise FoxError(f"cannot listen on {host}, port {port}: {error}; try --port 0") from None
    guard = Guard(host)
    # Requests wait their turn by design.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        make_app(menu, guard),
        sockets=[listener],
        max_request_body_size=MAX_REQUEST_BYTES,
        max_request_header_size=16 * 1024,
        # A browser keeps up to six connections open.
        connection_limit=2 * MAX_GAMES,
        channel_timeout=30,
    )
    address = f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}/"
    reach = "" if guard.is_local else " Anyone who can reach this machine can play."
    console().print(f"Open {address} in a browser; Ctrl-C stops.{reach}")
    try:
        server.run()
    finally:
        server.close()
        menu.close()

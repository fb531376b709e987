"""Keeping other web sites, which a visitor's browser would speak for, away from the server."""

import contextlib
import ipaddress
import socket
from urllib.parse import urlsplit

from flask import Request, Response
from werkzeug.exceptions import Forbidden

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
}


class Guard:
    def __init__(self, host: str) -> None:
        self.is_local = _is_loopback(host)
        own = [] if self.is_local else [socket.gethostname(), f"{socket.gethostname()}.local"]
        self._names = {name.lower() for name in (host, *own)}

    def check(self, request: Request) -> None:
        host = request.headers.get("Host", "")
        name = ""
        with contextlib.suppress(ValueError):
            if (parts := urlsplit(f"//{host}")).netloc == host and "@" not in host:
                name = parts.hostname or ""
        # A site can point a name of its own at this machine, but never a bare address.
        is_own_address = not self.is_local and _address(name) is not None
        if not (_is_loopback(name) or name in self._names or is_own_address):
            raise Forbidden("this server does not answer to that Host")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise Forbidden("this server takes no requests from other sites")

    @staticmethod
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(name)
    return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return name == "localhost" if address is None else address.is_loopback

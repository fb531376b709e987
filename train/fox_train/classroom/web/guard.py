"""Keeping other web sites, which a visitor's browser would speak for, away from the server."""

import contextlib
import ipaddress
import re
import socket
from collections.abc import Sequence
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

from flask import Request, Response
from werkzeug.exceptions import Forbidden

from fox_envs import FoxError

_CONTENT_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors {}"
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
}


class Proxy(NamedTuple):
    """An address at which browsers reach the page."""

    url: str
    name: str
    #: As a browser writes it.
    origin: str
    #: As WSGI writes it, with no slash at its end.
    path: str

    @classmethod
    def parse(cls, url: str) -> Self:
        found = re.fullmatch(
            r"https://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[^?#\s]*)?", url, re.I | re.A
        )
        if found is None:
            raise FoxError(
                "--proxy takes the page's address as a browser shows it, such as "
                f"https://hub.example/user/me/proxy/8000/, not {url!r}"
            )
        name, port, path = found[1].lower(), found[2] or "", (found[3] or "").rstrip("/")
        origin = f"https://{name}{port}".removesuffix(":443")
        return cls(f"{origin}{path}/", name.strip("[]"), origin, unquote(path, "latin-1"))


class Guard:
    def __init__(self, host: str, proxies: Sequence[str] = ()) -> None:
        self.proxies = [Proxy.parse(url) for url in proxies]
        self.is_local = _is_loopback(host)
        own = [] if self.is_local else [socket.gethostname(), f"{socket.gethostname()}.local"]
        self._names = {name.lower() for name in (host, *own)}
        self._proxy_names = {proxy.name for proxy in self.proxies} - self._names - {"localhost"}
        self._names |= self._proxy_names

    def check(self, request: Request) -> None:
        host = request.headers.get("Host", "")
        name = ""
        with contextlib.suppress(ValueError):
            if (parts := urlsplit(f"//{host}")).netloc == host and "@" not in host:
                name = parts.hostname or ""
        # A site can point a name of its own at this machine, but never a bare address.
        is_own_address = not self.is_local and _address(name) is not None
        if not (_is_loopback(name) or name in self._names or is_own_address):
            raise Forbidden("this server does not answer to that Host" + self._hint(host))
        own = [proxy.origin for proxy in self.proxies]
        if name not in self._proxy_names:
            own.append(f"http://{host}")
        if self.proxies and _is_loopback(name):
            # A proxy that rewrites the Host may rewrite the Origin to match.
            own.append(f"https://{host}")
        if (origin := request.headers.get("Origin")) not in (None, *own):
            raise Forbidden(
                "this server takes no requests from other sites" + self._hint(str(origin))
            )

    def protect(self, response: Response) -> Response:
        # A notebook shows the page inside several frames, whose names change.
        framers = "https:" if self.proxies else "'none'"
        response.headers.update(_HEADERS)
        response.headers["Content-Security-Policy"] = _CONTENT_POLICY.format(framers)
        return response

    def _hint(self, refused: str) -> str:
        return f": {refused[:200]!r} is not named by a --proxy" if self.proxies else ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(name)
    return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return name == "localhost" if address is None else address.is_loopback

"""Optional dependencies, and the command that installs one."""

import importlib.metadata
import importlib.util
import json
import os
import re
import shlex
from collections.abc import Iterable
from urllib.parse import urlsplit
from urllib.request import url2pathname

from fox_envs.errors import FoxError


class MissingExtraError(FoxError, ImportError):
    pass


def require_extra(extra: str, purpose: str, modules: Iterable[str]) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(f"{purpose} needs {module}; run: {_install_command(extra)}")


def _install_command(extra: str) -> str:
    """From wherever this copy was installed."""
    try:
        origin = json.loads(
            importlib.metadata.distribution("fox-envs").read_text("direct_url.json") or "{}"
        )
    except importlib.metadata.PackageNotFoundError:
        origin = {}
    if "url" not in origin:
        return f'pip install ".[{extra}]" in the fox-envs folder'
    if origin.get("dir_info", {}).get("editable"):
        folder = url2pathname(urlsplit(origin["url"]).path)
        return f"pip install --editable {_quoted(f'{folder}[{extra}]')}"
    url = origin["url"]
    if control := origin.get("vcs_info"):
        # Older pips refuse such a URL without a host.
        url = url.replace("file:///", "file://localhost/", 1)
        url = f"{control['vcs']}+{url}@{control['commit_id']}"
    return f"pip install {_quoted(f'fox-envs[{extra}] @ {url}')}"


def _quoted(argument: str) -> str:
    """cmd.exe knows only double quotes. Other shells take them too, but expand some marks there."""
    expands = os.name != "nt" and re.search(r'["$`!]', argument)
    return shlex.quote(argument) if expands else f'"{argument}"'

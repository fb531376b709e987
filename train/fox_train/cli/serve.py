"""`fox serve`."""

from typing import Annotated

import typer

from fox_envs import FoxError
from fox_envs.settings.validation import checked_number
from fox_train.cli import options

_RULES_HELP = "Rules to offer first, besides the presets."
_AGENT_HELP = "Also offer a run folder with its past agents, weights or module:callable."
_HOST_HELP = "The address to listen on. Whoever can reach it can play."
_PROXY_HELP = "The page's address behind an HTTPS proxy, as in Colab, Codespaces or JupyterHub."


def serve_command(
    rules: Annotated[str | None, typer.Argument(metavar="[RULES]", help=_RULES_HELP)] = None,
    agents: Annotated[
        list[str] | None, typer.Option("--agent", metavar="AGENT", help=_AGENT_HELP)
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help=_HOST_HELP)] = "127.0.0.1",
    port: Annotated[int, options.number_option("0 takes any free port.")] = 8000,
    proxies: Annotated[
        list[str] | None, typer.Option("--proxy", metavar="URL", help=_PROXY_HELP)
    ] = None,
    settings: options.SetOption = None,
) -> None:
    """Serve a web page for watching and playing the games."""
    from fox_train.classroom.web.menu import Menu
    from fox_train.classroom.web.server import serve

    port = checked_number("--port", port, 0, 65535)
    if settings and rules is None:
        raise FoxError("--set needs RULES to change")
    with options.running_agents(agents or []):
        menu = Menu(None if rules is None else options.rules_from(rules, settings), agents or [])
    serve(menu, host, port, proxies or [])

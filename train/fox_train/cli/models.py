"""The options that name a language model, and say how to ask it."""

import functools
import inspect
import json
from collections.abc import Callable
from typing import Annotated, Any

import typer

from fox_agents import ChatModel
from fox_agents.chat_model import CONCURRENCY, MAX_RETRIES, TIMEOUT
from fox_envs import FoxError
from fox_train.cli.options import number_option

_MODEL_HELP = "A language model on an OpenAI-compatible server. May be repeated."
_URL_HELP = "Its server, such as http://localhost:8000/v1.  [default: OpenAI]"
_KEY_HELP = "The variable that holds the key.  [default: none, but OPENAI_API_KEY for OpenAI]"
_OPTION_HELP = "A further field of each request, such as top_p=0.9. May be repeated."
_TIMEOUT_HELP = f"Seconds to wait for a reply.  [default: {TIMEOUT:g}]"
_AT_ONCE_HELP = f"Calls at once.  [default: {CONCURRENCY}]"
_MAX_RETRIES_HELP = f"Times to send a request again after it fails.  [default: {MAX_RETRIES}]"
_RETRIES_HELP = "Times to ask again after an unreadable reply.  [default: 1]"
_EVENTS_HELP = "Tell only so many of the story's latest events.  [default: all]"


def _models(
    model: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_MODEL_HELP)] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help=_URL_HELP)] = None,
    api_key_env: Annotated[str | None, typer.Option(metavar="NAME", help=_KEY_HELP)] = None,
    system: Annotated[str | None, typer.Option(metavar="TEXT", help="A system prompt.")] = None,
    temperature: Annotated[float | None, typer.Option(metavar="T", help="For sampling.")] = None,
    max_tokens: Annotated[int | None, number_option("The most that a reply may take.")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help=_OPTION_HELP)
    ] = None,
    concurrency: Annotated[int | None, number_option(_AT_ONCE_HELP)] = None,
    timeout: Annotated[float | None, typer.Option(metavar="S", help=_TIMEOUT_HELP)] = None,
    max_retries: Annotated[int | None, number_option(_MAX_RETRIES_HELP)] = None,
    retries: Annotated[int | None, number_option(_RETRIES_HELP)] = None,
    events: Annotated[int | None, number_option(_EVENTS_HELP)] = None,
) -> list[ChatModel]:
    given = {key: value for key, value in locals().items() if value is not None and key != "model"}
    if given and not model:
        raise FoxError(f"--{min(given).replace('_', '-')} is about a --model, and none is named")
    fields = dict(map(_field, given.pop("option", ())))
    return [ChatModel(name, options=fields, **given) for name in model or ()]


def _field(option: str) -> tuple[str, Any]:
    """A value that is not JSON is text."""
    key, _, value = (part.strip() for part in option.partition("="))
    if not (key and value):
        raise FoxError(f"--option takes key=value, not {option!r}")
    try:
        return key, json.loads(value.lower() if value.lower() in ("true", "false") else value)
    except ValueError:
        return key, value


def taking_models(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options, in place of its first argument, which gets the models."""
    ours = inspect.signature(_models).parameters
    _, *its_own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        command(_models(**{name: arguments.pop(name) for name in ours}), **arguments)

    all_of_them = [*its_own, *ours.values()]
    vars(with_options)["__signature__"] = inspect.Signature(all_of_them)
    with_options.__annotations__ = {each.name: each.annotation for each in all_of_them}
    return with_options

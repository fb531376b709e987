"""Reading a request."""

from typing import TypeVar

from flask import request

from fox_envs import FoxError
from fox_envs.settings.validation import Settings

Body = TypeVar("Body", bound=Settings)


def body(shape: type[Body]) -> Body:
    try:
        values = request.get_json()
    except RecursionError:
        values = None
    if not isinstance(values, dict):
        raise FoxError("expected a JSON object")
    return shape.from_mapping(values)


def number(name: str) -> int | None:
    """From the address."""
    if (given := request.args.get(name)) is None:
        return None
    if not (given.isascii() and given.isdigit() and len(given) < 10):
        raise FoxError(f"{name} should be a whole number")
    return int(given)

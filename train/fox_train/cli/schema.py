"""`fox schema`."""

from typing import Annotated

import typer

from fox_envs import FoxError
from fox_envs.errors import suggest
from fox_train.cli import options
from fox_train.schemas import KINDS, schema


def schema_command(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=f"One of {', '.join(KINDS)}.")],
) -> None:
    """Print the JSON Schema of a kind of file, for an editor."""
    if kind not in KINDS:
        raise FoxError(f"unknown kind of file {kind!r}; {suggest(kind, KINDS)}")
    options.print_json(schema(kind))

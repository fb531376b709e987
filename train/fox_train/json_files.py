"""The JSON files that runs and commands write. Each format has a version of its own."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from fox_agents.system.files import write_atomically
from fox_envs import FoxError
from fox_envs.settings.validation import check_version

Shape = TypeVar("Shape")


def read_json(path: Path, shape: type[Shape], version: int) -> Shape:
    """What `write_json` or a command's `--json` wrote."""
    try:
        values = json.loads(path.read_bytes())
        check_version(values["version"], version)
        return TypeAdapter(shape).validate_python(values)
    except FoxError as error:
        raise FoxError(f"{path}: {error}") from None
    except (ValueError, TypeError, KeyError, RecursionError):
        raise FoxError(f"{path} is damaged, or is not what this command reads") from None


def write_json(path: Path, values: Mapping[str, Any], version: int) -> None:
    text = json.dumps({"version": version, **values}, indent=2)
    write_atomically(path, f"{text}\n".encode())

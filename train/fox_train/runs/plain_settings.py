"""The settings of a user's own loop, as JSON values that are equal just when the settings are."""

import argparse
import dataclasses
import enum
import functools
import inspect
import json
import math
import os
import re
import types
from collections.abc import Sequence, Set
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import PurePath
from typing import Any

import numpy as np
from gymnasium import Space
from pydantic import BaseModel

from fox_envs import FoxError
from fox_envs.settings.files import MAX_DEPTH, parse_yaml, to_yaml

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6}")
_WHOLE_IN_TEXT = bytes, complex, date, time, timedelta, Decimal, slice, np.dtype, re.Pattern, Space
_NAMESPACES = argparse.Namespace, types.SimpleNamespace
# A script's module has another name when it is imported.
_UNNAMED_MODULES = None, "builtins", "__main__", "__mp_main__"

_Where = tuple[str, ...]


def plain_settings(settings: Any) -> dict[str, Any]:
    """From a mapping, or an object with fields. They are tried now, so that they read back."""
    if settings is None:
        return {}
    fields = settings._asdict() if hasattr(type(settings), "_asdict") else _fields(settings)
    if fields is None:
        raise FoxError(
            f"settings should map names to plain values; this is of type {_kind(settings)}"
        )
    values = _mapping(fields, ())
    parse_yaml(to_yaml({"settings": values}), "settings")
    return values


def _plain(value: Any, where: _Where) -> Any:
    if len(where) >= MAX_DEPTH:
        raise _refused(where[:3], f"holds itself, or is nested more than {MAX_DEPTH} deep")
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, enum.Enum):
        return _plain(value.value, where) if isinstance(value, str | int | float) else str(value)
    if isinstance(value, str):
        if _ADDRESS.search(value):
            raise _refused(where, "holds a memory address, which differs in every run")
        return str(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        number = float(value)
        return (
            int(number) if number.is_integer() else number if math.isfinite(number) else str(number)
        )
    # From Python 3.14, a partial passes for a routine.
    is_routine = inspect.isroutine(value) and not isinstance(value, functools.partial)
    if is_routine or isinstance(value, type | np.ufunc):
        return _code(value, where)
    if hasattr(type(value), "tolist"):
        return _plain(_listed(value), where)
    if isinstance(value, Set):
        return sorted((_plain(each, (*where, "entry")) for each in value), key=json.dumps)
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        try:
            entries = list(value)
        except Exception as error:
            raise _unreadable(where, error) from None
        return [_plain(each, (*where, str(at))) for at, each in enumerate(entries)]
    return _object(value, where)


def _listed(array: Any) -> Any:
    """A float32 is the shortest decimal that gives it, which is what the user wrote."""
    kind = str(getattr(array, "dtype", "")).rpartition(".")[2]
    if kind in ("float16", "float32"):
        return np.array(array.tolist(), kind).astype(str).astype(float).tolist()
    return array.tolist()


def _code(code: Any, where: _Where) -> Any:
    name = getattr(code, "__qualname__", code.__name__)
    if inspect.ismethod(code):
        return {name: _plain(code.__self__, (*where, name))}
    bound = ("__closure__", "__defaults__", "__kwdefaults__")[: 3 if "<locals>" in name else 1]
    if name.endswith("<lambda>") or any(getattr(code, part, None) for part in bound):
        raise _refused(where, f"is {name}, which would pass for any other of that name")
    module = "numpy" if isinstance(code, np.ufunc) else getattr(code, "__module__", None)
    return name if module in _UNNAMED_MODULES else f"{module}.{name}"


def _object(value: Any, where: _Where) -> Any:
    if isinstance(value, os.PathLike):
        return PurePath(os.fsdecode(value)).as_posix()
    # The text of one of pydantic's secrets hides it.
    if isinstance(value, _WHOLE_IN_TEXT) or hasattr(type(value), "get_secret_value"):
        return str(value)
    if _kind(value) in ("dtype", "device") and type(value).__module__ == "torch":
        return str(value)
    if (fields := _fields(value)) is None:
        raise _refused(where, f"is a {_kind(value)}, whose value cannot be seen")
    if _is_mapping(value) or isinstance(value, _NAMESPACES):
        return _mapping(fields, where)
    return {_kind(value): _mapping(fields, (*where, _kind(value)))}


def _fields(value: Any) -> Any:
    """What it consists of, by name, or None if that cannot be seen."""
    if _is_mapping(value):
        return value
    if isinstance(value, type):
        return None
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, functools.partial):
        return {"function": value.func, "args": value.args, "keywords": value.keywords}
    # A torch module's or optimiser's design is a setting, and its weights are not.
    if hasattr(type(value), "named_children"):
        public = {key: at for key, at in vars(value).items() if key[0] != "_" and key != "training"}
        shapes = {key: list(at.shape) for key, at in value.named_parameters(recurse=False)}
        return public | shapes | dict(value.named_children())
    if hasattr(type(value), "add_param_group"):
        return {"param_groups": [group | {"params": None} for group in value.param_groups]}
    state = object.__getstate__(value)
    own, slots = state if isinstance(state, tuple) else (state, {})
    return {**(own or {}), **slots} if slots or hasattr(value, "__dict__") else None


def _mapping(fields: Any, where: _Where) -> dict[str, Any]:
    try:
        pairs = list(fields.items())
    except Exception as error:
        raise _unreadable(where, error) from None
    values = {}
    for key, value in pairs:
        if isinstance(name := _plain(key, where), list | dict):
            raise _refused(where, f"has a {_kind(key)} for a name")
        if (name := name if isinstance(name, str) else json.dumps(name)) in values:
            raise _refused(where, f"has two names that are written {name}")
        values[name] = _plain(value, (*where, name))
    return dict(sorted(values.items()))


def _is_mapping(value: Any) -> bool:
    """Not every library's configuration is a `Mapping`."""
    return not isinstance(value, type) and callable(getattr(type(value), "items", None))


def _kind(value: Any) -> str:
    return type(value).__qualname__


def _unreadable(where: _Where, error: Exception) -> FoxError:
    """A configuration may work a value out when it is asked for, and fail in its own way."""
    return _refused(where, f"cannot be read: {str(error).partition(chr(10))[0]}")


def _refused(where: _Where, problem: str) -> FoxError:
    return FoxError(
        f"{'.'.join(('settings', *where))} {problem}; give plain values, or describe it in text"
    )

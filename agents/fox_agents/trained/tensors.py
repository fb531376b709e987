"""Named arrays, and the file that holds them with a JSON header."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from fox_agents.system.files import atomic_file
from fox_envs import FoxError

Tensors: TypeAlias = dict[str, NDArray[Any]]

_HEADER_KEY = "fox-envs"
_CHECKSUM_KEY = "fox-envs-crc32"
# A kind of number that NumPy lacks raises an AttributeError or a TypeError.
_DAMAGE = (
    safetensors.SafetensorError,
    OSError,
    KeyError,
    AttributeError,
    TypeError,
    ValueError,
    RecursionError,
)


def take_tensor(
    tensors: Tensors, name: str, dtype: type[np.generic], shape: tuple[int, ...] | None = None
) -> NDArray[Any]:
    """Take it out. One of a known shape is checked for that, and for overflow."""
    if name not in tensors:
        raise FoxError(f"the tensor {name!r} is missing")
    if (found := tensors.pop(name)).dtype != dtype:
        raise FoxError(f"the tensor {name!r} should be {dtype.__name__}")
    if shape is not None and (found.shape != shape or not np.isfinite(found).all()):
        raise FoxError(f"the tensor {name!r} does not fit the rules and the recipe")
    return found


def write_tensors(path: Path, header: Mapping[str, Any], tensors: Tensors) -> None:
    text = json.dumps(header)
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    metadata = {_HEADER_KEY: text, _CHECKSUM_KEY: _checksum(text, tensors)}
    content = safetensors.numpy.save(tensors, metadata)
    # safetensors lists the metadata in any order, and equal agents should be equal files.
    start = 8 + int.from_bytes(content[:8], "little")
    index = json.dumps(json.loads(content[8:start]), sort_keys=True, separators=(",", ":"))
    index += " " * (-len(index) % 8)
    with atomic_file(path) as file:
        file.write(len(index).to_bytes(8, "little") + index.encode())
        file.write(memoryview(content)[start:])


def read_tensors(path: Path, what: str) -> tuple[dict[str, Any], Tensors]:
    """The header and the tensors that `write_tensors` wrote. Older files have no checksum."""
    if not path.is_file():
        raise FoxError("no such file")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            metadata, names = file.metadata() or {}, file.keys()
            header = json.loads(metadata[_HEADER_KEY])
            tensors = {name: file.get_tensor(name) for name in names}
    except _DAMAGE:
        header = None
    # Another package, such as onnx, may have taught NumPy more kinds.
    if not isinstance(header, dict) or any(each.dtype.isbuiltin == 2 for each in tensors.values()):
        raise FoxError(f"not a fox-envs {what}, or a damaged one")
    stored = metadata.get(_CHECKSUM_KEY)
    if stored is not None and stored != _checksum(metadata[_HEADER_KEY], tensors):
        raise FoxError(f"a damaged {what}: it has changed since it was written")
    return header, tensors


def _checksum(header: str, tensors: Tensors) -> str:
    total = zlib.crc32(header.encode())
    for name, tensor in sorted(tensors.items()):
        total = zlib.crc32(f"{name} {tensor.dtype.name} {tensor.shape}".encode(), total)
        total = zlib.crc32(tensor.reshape(-1).view(np.uint8).data, total)
    return f"{total:08x}"

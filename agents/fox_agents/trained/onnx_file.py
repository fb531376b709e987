"""ONNX files: what one may hold, and the header that ours carry in their metadata."""

import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fox_agents.system.files import write_atomically
from fox_envs import FoxError
from fox_envs.extras import require_extra

if TYPE_CHECKING:
    from onnx import ModelProto

_HEADER_KEY = "fox-envs"
_CHECKSUM_KEY = "fox-envs-crc32"
_DAMAGED = "not an ONNX model, or a damaged one"
# onnxruntime would run its own operator in place of a model's function of the same name.
_RUNTIME_DOMAINS = ("com.microsoft", "com.ms.", "org.pytorch")
_RANDOM_OPERATORS = ("Random", "Multinomial", "Bernoulli")


def parsed(content: bytes) -> "ModelProto":
    """A model that is whole in itself. This opens no other file and runs nothing."""
    require_extra("onnx", "an ONNX agent", ["onnx", "onnxruntime"])
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:
        raise FoxError(_DAMAGED) from None
    if not model.graph.output:
        raise FoxError(_DAMAGED)
    parts = list(parts_of(model))
    for tensor in (part for part in parts if isinstance(part, onnx.TensorProto)):
        if tensor.external_data or tensor.data_location == onnx.TensorProto.EXTERNAL:
            raise FoxError(
                "it points to other files, which are never read; export it as one file "
                "(in torch.onnx.export, external_data=False)"
            )
    functions = {(each.domain, each.name) for each in model.functions}
    for node in (part for part in parts if isinstance(part, onnx.NodeProto)):
        _check_operator(node.domain, node.op_type, functions)
    return model


def write_onnx(path: Path, header: Mapping[str, Any], content: bytes) -> None:
    model = parsed(content)
    model.metadata_props.add(key=_HEADER_KEY, value=json.dumps(header))
    entry = model.metadata_props.add(key=_CHECKSUM_KEY, value="0" * 8)
    entry.value = _checksum(model.SerializeToString(), entry.value)
    write_atomically(path, model.SerializeToString())


def read_onnx(path: Path) -> tuple[dict[str, Any] | None, bytes]:
    """The header, which a file from another exporter lacks, and the model."""
    if not path.is_file():
        raise FoxError("no such file")
    content = path.read_bytes()
    metadata = {entry.key: entry.value for entry in parsed(content).metadata_props}
    stored = metadata.get(_CHECKSUM_KEY)
    if stored is not None and not (
        isinstance(stored, str) and stored == _checksum(content, stored)
    ):
        raise FoxError(
            "a damaged ONNX file: it has changed since it was written (if you changed it on "
            f"purpose, remove the key {_CHECKSUM_KEY!r} from its metadata)"
        )
    if _HEADER_KEY not in metadata:
        return None, content
    try:
        header = json.loads(metadata[_HEADER_KEY])
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict):
        raise FoxError(f"its metadata under {_HEADER_KEY!r} should be a JSON object")
    return header, content


def without_header(model: "ModelProto") -> bytes:
    """So that an agent is the same bytes before it is saved and after it is loaded."""
    for index, entry in reversed(list(enumerate(model.metadata_props))):
        if entry.key in (_HEADER_KEY, _CHECKSUM_KEY):
            del model.metadata_props[index]
    content: bytes = model.SerializeToString()
    return content


def without_output(model: "ModelProto", name: str) -> bytes:
    """Less the nodes that serve it alone, which onnxruntime would run even if it is not wanted."""
    graph = model.graph
    del graph.output[[each.name for each in graph.output].index(name)]
    makers = {made: at for at, node in enumerate(graph.node) for made in node.output}
    wanted, needed = [each.name for each in graph.output], set[int]()
    while wanted:
        if (at := makers.get(wanted.pop())) is not None and at not in needed:
            needed.add(at)
            # A subgraph may read, or give back, any value of the graph around it.
            for part in parts_of(graph.node[at]):
                if part.DESCRIPTOR.name == "NodeProto":
                    wanted += part.input
                elif part.DESCRIPTOR.name == "GraphProto":
                    wanted += [each.name for each in part.output]
    for at in sorted({*range(len(graph.node))} - needed, reverse=True):
        del graph.node[at]
    content: bytes = model.SerializeToString()
    return content


def parts_of(message: Any) -> Iterator[Any]:
    """Every message within, so that no subgraph, function or tensor is missed."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for each in [value] if hasattr(value, "ListFields") else value:
                yield from parts_of(each)


def _check_operator(domain: object, name: object, functions: set[tuple[str, str]]) -> None:
    import onnx

    # Protobuf gives bytes for a text that is not UTF-8.
    if not (isinstance(domain, str) and isinstance(name, str)):
        raise FoxError(_DAMAGED)
    is_function = (domain, name) in functions and not domain.startswith(_RUNTIME_DOMAINS)
    if not is_function and not onnx.defs.has(name, "" if domain == "ai.onnx" else domain):
        raise FoxError(
            f"it uses the custom operator {f'{domain}::{name}'[:80]!r}; only ONNX's own are run"
        )
    if not is_function and name.startswith(_RANDOM_OPERATORS):
        raise FoxError(
            f"it draws random numbers ({name}), so no seed would fix its games; "
            "export the logits, and not a sample from them"
        )


def _checksum(content: bytes, stored: str) -> str:
    """Of the file's bytes, less the entry that holds the checksum itself."""
    import onnx

    entry = onnx.StringStringEntryProto(key=_CHECKSUM_KEY, value=stored).SerializeToString()
    return f"{zlib.crc32(content.replace(entry, b'')):08x}"

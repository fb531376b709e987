"""Reading and writing the YAML files that hold rules and recipes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from fox_envs.errors import FoxError

MAX_FILE_BYTES = 256 * 1024
MAX_VALUES = 20_000
MAX_DEPTH = 16

_PACKAGE = Path(__file__).parent
# A wheel holds configs/ inside the package, and a checkout beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def read_mapping(path: Path) -> dict[str, Any]:
    """The keys and values of a YAML file."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise FoxError(f"{path}: cannot be read: {error.strerror}") from None
    except ValueError:
        raise FoxError(f"{str(path)!r} cannot be the name of a file") from None
    if len(content) > MAX_FILE_BYTES:
        raise FoxError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 1024} kB")
    document = parse_yaml(content, str(path))
    if not isinstance(document, dict):
        raise FoxError(f"{path}: expected lines of the form 'key: value'")
    return document


def parse_yaml(content: bytes | str, source: str) -> Any:
    """YAML as lists, dicts and strings.

    Scalars stay strings for the schema to convert, so that YAML's guesses (`no` is false, `010` is
    eight) never apply and no tag builds an object.
    """
    try:
        root = yaml.compose(content, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise FoxError(f"{source}{line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise FoxError(f"{source}: not text; save it as UTF-8") from None
    except RecursionError:
        raise FoxError(f"{source}: nested more than {MAX_DEPTH} deep") from None
    return None if root is None else _Builder(source).build(root, depth=0)


class _Builder:
    """Turns YAML nodes into plain values, within limits that aliases cannot get round."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._values = 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1
        if depth > MAX_DEPTH:
            raise self._error(node, f"nested more than {MAX_DEPTH} deep")
        if self._values > MAX_VALUES:
            raise self._error(node, f"more than {MAX_VALUES:,} values")
        if isinstance(node, yaml.ScalarNode):
            return node.value
        if isinstance(node, yaml.SequenceNode):
            return [self.build(child, depth + 1) for child in node.value]
        mapping: dict[str, Any] = {}
        for key, child in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be plain text")
            if key.value in mapping:
                raise self._error(key, f"{key.value!r} is given twice; remove one")
            mapping[key.value] = self.build(child, depth + 1)
        return mapping

    def _error(self, node: yaml.Node, problem: str) -> FoxError:
        return FoxError(f"{self._source}, line {node.start_mark.line + 1}: {problem}")


class _Dumper(yaml.SafeDumper):
    """Writes a board as a block, and a list on one line."""


_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, style="|" if "\n" in text else None
    ),
)
_Dumper.add_representer(
    list,
    lambda dumper, items: dumper.represent_sequence(
        "tag:yaml.org,2002:seq", items, flow_style=True
    ),
)


def to_yaml(mapping: Mapping[str, Any]) -> str:
    return yaml.dump(dict(mapping), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=200)

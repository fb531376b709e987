"""Reading and writing the YAML files that hold rules, recipes and sweeps."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from fox_envs.errors import FoxError
from fox_envs.settings import yaml_slips
from fox_envs.settings.documents import Document

MAX_FILE_BYTES = 256 * 1024
MAX_VALUES = 20_000
MAX_DEPTH = 16
MAX_CHARACTERS = 4 * MAX_FILE_BYTES

_PACKAGE = Path(__file__).parents[1]
# A wheel holds configs/ inside the package, and a checkout beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def read_mapping(path: Path, scale: int = 1) -> Document:
    """The keys and values of a YAML file. `scale` multiplies the limits on its size."""
    try:
        with path.open("rb") as file:
            content = file.read(scale * MAX_FILE_BYTES + 1)
    except OSError as error:
        raise FoxError(f"{path}: cannot be read: {error.strerror}") from None
    except ValueError:
        raise FoxError(f"{str(path)!r} cannot be the name of a file") from None
    if len(content) > scale * MAX_FILE_BYTES:
        raise FoxError(f"{path}: larger than the limit of {scale * MAX_FILE_BYTES // 1024} kB")
    source = str(path)
    root = _compose(text := _decoded(content, source), source, scale)
    if root is None and "#" in text:
        root = yaml.MappingNode("", [], yaml.Mark(source, 0, 0, 0, None, 0))
    if not isinstance(root, yaml.MappingNode):
        raise FoxError(f"{path}: expected lines of the form 'key: value'")
    return Document(_Builder(source, scale).build(root, depth=0), source, root)


def parse_yaml(text: str, source: str) -> Any:
    """YAML as lists, dicts and strings.

    Scalars stay strings for the schema to convert, so that YAML's guesses (`no` is false, `010` is
    eight) never apply and no tag builds an object.
    """
    root = _compose(text, source)
    return None if root is None else _Builder(source).build(root, depth=0)


def _decoded(content: bytes, source: str) -> str:
    encoding = json.detect_encoding(content)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        raise FoxError(f"{source}, line {line}: not Unicode text; save it as UTF-8") from None


def _compose(text: str, source: str, scale: int = 1) -> yaml.Node | None:
    text = yaml_slips.mended(text)
    try:
        return _Composer(text, source, scale).get_single_node()
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise FoxError(
            f"{source}, line {line}: it holds the invisible character U+{error.character:04X}; "
            "remove that, and save it as UTF-8"
        ) from None
    except yaml.MarkedYAMLError as error:
        raise FoxError(yaml_slips.explained(error, source)) from None
    except FoxError:
        raise
    except (ValueError, OverflowError):
        raise FoxError(f"{source}: not valid YAML: a number or a \\U escape is too large") from None


class _Limits:
    """Counts the values of one file."""

    def __init__(self, source: str, scale: int = 1) -> None:
        self._source, self._scale = source, scale
        self._values = self._characters = 0

    def count(self, mark: Any, depth: int, characters: int = 0) -> None:
        self._values += 1
        self._characters += characters
        if depth > MAX_DEPTH:
            raise self.error(mark, f"nested more than {MAX_DEPTH} deep")
        if self._values > self._scale * MAX_VALUES:
            raise self.error(mark, f"more than {self._scale * MAX_VALUES:,} values")
        if self._characters > (most := self._scale * MAX_CHARACTERS):
            raise self.error(mark, f"its aliases make more than {most:,} characters")

    def error(self, mark: Any, problem: str) -> FoxError:
        return FoxError(f"{self._source}, line {mark.line + 1}: {problem}")


class _Composer(yaml.BaseLoader):
    """Stops reading at the first value beyond a limit."""

    def __init__(self, text: str, source: str, scale: int) -> None:
        super().__init__(text)
        self._limits, self._depth = _Limits(source, scale), 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._limits.count(self.peek_event().start_mark, self._depth)  # type: ignore[no-untyped-call]
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


class _Builder(_Limits):
    """Turns YAML nodes into plain values, counting again what each alias stands for."""

    def build(self, node: yaml.Node, depth: int) -> Any:
        if isinstance(node, yaml.ScalarNode):
            self.count(node.start_mark, depth, len(node.value))
            return self._text(node)
        self.count(node.start_mark, depth)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(child, depth + 1) for child in node.value]
        mapping: dict[str, Any] = {}
        for key, child in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.error(key.start_mark, "a key must be plain text")
            if (name := self.build(key, depth + 1)) in mapping:
                raise self.error(key.start_mark, f"{name!r} is given twice; remove one")
            if name == "<<" and key.style is None:
                raise self.error(key.start_mark, "'<<' merges nothing here; write the keys out")
            if line := yaml_slips.row_taken_for_a_comment(key, child):
                raise FoxError(
                    f"{self._source}, line {line}: YAML takes this row for a comment; "
                    f"write '{name}: |', and indent every row alike"
                )
            mapping[name] = self.build(child, depth + 1)
        return mapping

    def _text(self, node: yaml.ScalarNode) -> str:
        """JSON writes a character beyond U+FFFF as two escapes."""
        try:
            return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise self.error(node.start_mark, "a \\u escape is half a character") from None


class _Dumper(yaml.SafeDumper):
    """Writes a board as a block, and a list of plain values on one line."""


_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, style="|" if "\n" in text else None
    ),
)
_Dumper.add_representer(
    list,
    lambda dumper, items: dumper.represent_sequence(
        "tag:yaml.org,2002:seq", items, flow_style=not any(isinstance(x, dict) for x in items)
    ),
)


def to_yaml(mapping: Mapping[str, Any]) -> str:
    return yaml.dump(dict(mapping), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=200)

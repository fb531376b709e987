"""The values of a file that a person wrote, and the line on which each stands."""

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from fox_envs.errors import FoxError, SettingError


class Document(dict[str, Any]):
    def __init__(self, values: Mapping[str, Any], source: str, root: yaml.Node) -> None:
        super().__init__(values)
        self._source, self._root, self.folder = source, root, Path(source).parent

    def with_quotes(self, key: str) -> Any:
        """That key's value. Text that the file quotes keeps its quotes, so `'1'` is not `1`."""
        return _with_quotes(next(node for name, node in self._root.value if name.value == key))

    def source_of(self, where: Sequence[object]) -> str:
        """The file, and the line of as much of `where` as it holds."""
        node, line = self._root, None
        for part in where:
            if isinstance(node, yaml.MappingNode) and not isinstance(part, int):
                exact = [entry for entry in node.value if entry[0].value == part]
                alike = [entry for entry in node.value if _fold(entry[0].value) == part]
                if not exact + alike:
                    break
                key, node = (exact + alike)[0]
                line = key.start_mark.line
            elif isinstance(node, yaml.SequenceNode) and part in range(len(node.value)):
                node = node.value[part]
                line = node.start_mark.line
            elif isinstance(node, yaml.ScalarNode) and node.style == "|" and isinstance(part, int):
                rows = [number for number, row in enumerate(node.value.split("\n")) if row.strip()]
                if part < len(rows):
                    line = node.start_mark.line + 1 + rows[part]
        return self._source if line is None else f"{self._source}, line {line + 1}"


def _with_quotes(node: yaml.Node) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return repr(node.value) if node.style else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_with_quotes(each) for each in node.value]
    return {key.value: _with_quotes(each) for key, each in node.value}


@contextlib.contextmanager
def naming_source(values: Mapping[str, Any], overridden: Collection[str] = ()) -> Iterator[None]:
    """If the values are a file's, say where in it a fault lies."""
    try:
        yield
    except FoxError as error:
        keys = {*map(_fold, values), *overridden}
        where = error.where_among(keys) if isinstance(error, SettingError) else ()
        if not isinstance(values, Document) or (where and where[0] in overridden):
            raise
        raise FoxError(f"{values.source_of(where)}: {error}") from None


@contextlib.contextmanager
def inside(*where: str | int) -> Iterator[None]:
    """Faults found here lie in this part of a larger file."""
    try:
        yield
    except FoxError as error:
        within = error.where if isinstance(error, SettingError) else ()
        raise SettingError(str(error), *where, *within) from None


def folded(values: Mapping[str, Any]) -> dict[str, Any]:
    """With `Max-Turns` as `max_turns`, and without the `$schema` that editors read."""
    found = {}
    for key, value in values.items():
        if _fold(key) in found:
            raise SettingError(f"{_fold(key)!r} is given twice; remove one", key)
        found[_fold(key)] = value
    found.pop("$schema", None)
    return found


def _fold(key: object) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")

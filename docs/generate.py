"""Write the tables that come from the code and the benchmarks into the manual and the README.

A page marks a place with `<!-- table: KIND ARGUMENT -->` and `<!-- end -->`. This also
writes the JSON Schemas in schemas/.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path

import tables_from_benchmarks
import tables_from_code
from fox_train.schemas import KINDS, schema

_ROOT = Path(__file__).parents[1]
PAGES = [_ROOT / "README.md", *sorted((_ROOT / "docs").rglob("*.md"))]
_SCHEMAS = _ROOT / "schemas"
_PLACE = re.compile(r"(<!-- table: (\S+) (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
_KINDS: dict[str, Callable[[str], str]] = {
    kind.__name__: kind for kind in (*tables_from_code.TABLES, *tables_from_benchmarks.TABLES)
}


def regenerated(text: str) -> str:
    return _PLACE.sub(lambda place: place[1] + _KINDS[place[2]](place[3]) + place[4], text)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(regenerated(path.read_text(encoding="utf-8")), encoding="utf-8")
    for kind in KINDS:
        text = json.dumps(schema(kind), indent=2, ensure_ascii=False)
        (_SCHEMAS / f"{kind}.json").write_text(f"{text}\n", encoding="utf-8")

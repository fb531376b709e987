import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXTS = {page: page.read_text(encoding="utf-8") for page in PAGES}


def named(page):
    return page.name


@pytest.mark.parametrize("page", [page for page in PAGES if "<!-- table" in TEXTS[page]], ids=named)
def test_generated_tables_are_current(page):
    regenerated = runpy.run_path(str(ROOT / "docs" / "generate.py"))["regenerated"]
    assert TEXTS[page] == regenerated(TEXTS[page]), "run `make docs`"


@pytest.mark.parametrize("page", [page for page in PAGES if "```python" in TEXTS[page]], ids=named)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for block in re.findall(r"```python\n(.*?)```", TEXTS[page], re.DOTALL):
        exec(compile(block, page.name, "exec"), names)


def test_links_lead_to_files():
    links = [
        page.parent / target
        for page, text in TEXTS.items()
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", text)
    ]
    assert links
    assert [link for link in links if not link.exists()] == []

import importlib
import re
import runpy
import shlex
from pathlib import Path

import pytest
import typer

from fox_train.cli import app
from fox_train.sweeps.plan import plan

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
@pytest.mark.slow
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # So that it is put back after the example that sets it.
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    names = {"__name__": "example"}
    for block in re.findall(r"```python\n(.*?)```", TEXTS[page], re.DOTALL):
        exec(compile(block, page.name, "exec"), names)


def test_the_api_page_lists_the_public_surface():
    sections = TEXTS[ROOT / "docs" / "python-api.md"].split("\n## ")[1:]
    assert len(sections) == 4
    for section in sections:
        module = importlib.import_module(section.split("`")[1])
        first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
        assert sorted(re.findall(r"\w+", first_cells)) == sorted(module.__all__)


def test_every_page_is_in_the_readme():
    assert [page for page in PAGES[1:] if f"(docs/{page.name})" not in TEXTS[PAGES[0]]] == []


@pytest.mark.parametrize("page", [page for page in PAGES if "\nfox " in TEXTS[page]], ids=named)
def test_commands_are_well_formed(page):
    """Many take minutes or never end, so they are parsed and not run."""
    commands = typer.main.get_command(app).commands
    blocks = "".join(re.findall(r"```sh\n(.*?)```", TEXTS[page], re.DOTALL))
    lines = re.findall(r"(?:^|&& )fox ([^#>&\n]+)", blocks, re.MULTILINE)
    assert lines
    for name, *arguments in map(shlex.split, lines):
        commands[name].make_context(name, arguments)


@pytest.mark.slow
def test_the_first_look_runs(fox):
    block = TEXTS[ROOT / "docs" / "getting-started.md"].partition("## A first look")[2]
    lines = re.findall(r"^fox (?!serve)([^#\n]+)", block, re.MULTILINE)
    assert len(lines) > 2
    assert [fox(*shlex.split(line))[0] for line in lines] == [0] * len(lines)


def test_links_lead_to_headings():
    links = [
        ((page.parent / target).resolve() if target else page, heading)
        for page, text in TEXTS.items()
        for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", text)
    ]
    assert links
    for page, heading in links:
        titles = re.findall(r"^#+ (.*)", TEXTS[page].lower(), re.MULTILINE)
        assert heading in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles], page


def test_links_lead_to_files():
    links = [
        page.parent / target
        for page, text in TEXTS.items()
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", text)
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_the_sweep_example_is_a_sweep(tmp_path):
    (block,) = re.findall(r"```yaml\n(.*?)```", TEXTS[ROOT / "docs" / "experiments.md"], re.DOTALL)
    (tmp_path / "compare.yaml").write_text(block)
    assert len(plan(tmp_path / "compare.yaml")) == 2 * 5 * 2 * 2 * 2

import importlib
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from fox_train.cli import app
from fox_train.sweeps.plan import plan

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
TEXTS = {page: page.read_text(encoding="utf-8") for page in PAGES}
PATHS = [
    DOCS / "start" / f"{reader}.md" for reader in ("practitioner", "teacher", "benchmark-author")
]


def named(page):
    return page.name


def commands_of(page):
    blocks = "".join(re.findall(r"```(?:sh|bat)\n(.*?)```", TEXTS[page], re.DOTALL))
    return re.findall(r"(?:^|&& )fox ([^#>&\n]+)", blocks, re.MULTILINE)


def having(text):
    return [page for page in PAGES if text in TEXTS[page]]


@pytest.mark.parametrize("page", having("\n<!-- table"), ids=named)
def test_generated_tables_are_current(page, monkeypatch):
    monkeypatch.syspath_prepend(DOCS)
    regenerated = runpy.run_path(str(DOCS / "generate.py"))["regenerated"]
    assert TEXTS[page] == regenerated(TEXTS[page]), "run `make docs`"


def test_no_optimum_or_champions_figure_is_typed():
    results = TEXTS[DOCS / "methods" / "results.md"]
    rows = r"^\| (?:\*\*perfect play.*?|champion|planner.*?) \| (?:at most )?(\d+\.\d\d)%"
    figures = set(re.findall(rows, results, re.MULTILINE))
    assert len(figures) > 20
    for page, text in TEXTS.items():
        # A `text` block is a sample of output.
        typed = re.sub(r"(?s)\n<!-- table.*?<!-- end -->|```text.*?```", "", text)
        assert not figures & {*re.findall(r"\d+\.\d\d", typed)}, page


@pytest.mark.parametrize("page", sorted({*having("```python")} - {*PATHS}), ids=named)
@pytest.mark.slow
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # So that it is put back after the example that sets it.
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    names = {"__name__": "example"}
    for block in re.findall(r"```python\n(.*?)```", TEXTS[page], re.DOTALL):
        exec(compile(block, page.name, "exec"), names)


@pytest.mark.parametrize("page", PATHS, ids=named)
@pytest.mark.slow
def test_a_ten_minute_path_runs(page, fox, tmp_path, monkeypatch):
    for name in ("compare.yaml", "own_learner.py"):
        shutil.copy(ROOT / "examples" / name, tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    blocks = re.findall(r"```(\w+)\n(.*?)```", TEXTS[page], re.DOTALL)
    assert {language for language, _ in blocks} == {"sh", "python"}
    for language, block in blocks:
        if language == "python":
            exec(compile(block, page.name, "exec"), {"__name__": "example"})
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            assert program == "fox"
            # It never ends. The browser tests start it.
            if arguments[0] != "serve":
                status, _, errors = fox(*arguments)
                assert status == 0, errors


def test_the_api_page_lists_the_public_surface():
    """The site's entries are made from it, and its build fails on a member that is not there."""
    *sections, _members = TEXTS[DOCS / "reference" / "python-api.md"].split("\n## ")[1:]
    assert len(sections) == 4
    for section in sections:
        module = importlib.import_module(section.split("`")[1])
        assert sorted(re.findall(r"[|,] `(\w+)`", section)) == sorted(module.__all__)


def test_the_commands_page_lists_every_command():
    listed = re.findall(r"`fox ([a-z]+)`", TEXTS[DOCS / "reference" / "commands.md"])
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)


def test_every_page_is_in_the_readme():
    readme = TEXTS[ROOT / "README.md"]
    paths = [page.relative_to(ROOT).as_posix() for page in PAGES]
    assert [path for path in paths if f"({path})" not in readme] == ["README.md"]


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=named)
def test_commands_are_well_formed(page):
    """Many take minutes or never end, so they are parsed and not run."""
    commands = typer.main.get_command(app).commands
    for name, *arguments in map(shlex.split, commands_of(page)):
        commands[name].make_context(name, arguments)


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
    (block,) = re.findall(r"```yaml\n(.*?)```", TEXTS[DOCS / "experiments.md"], re.DOTALL)
    (tmp_path / "compare.yaml").write_text(block)
    assert len(plan(tmp_path / "compare.yaml")) == 2 * 5 * 2 * 2 * 2

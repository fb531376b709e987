"""The parts of the site that come from the code: the API's entries, and each command's options."""

import importlib
import inspect
import re
from collections.abc import Iterable
from typing import Any

import typer

from fox_train.cli import app
from fox_train.reports.page import as_markdown, markdown_table

API, COMMANDS = "docs/reference/python-api.md", "docs/reference/commands.md"
_ROW = re.compile(r"^\| (.+) \| (`.+) \|$", re.MULTILINE)
_PUBLIC_BASES = "ValuePolicy", "Policy", "FoxError", "ValueError"
_NAME = re.compile(r"`(\w+)`")


def toctree(pages: Iterable[str], caption: str = "") -> str:
    options = f":caption: {caption}\n" * bool(caption)
    return f"\n```{{toctree}}\n:hidden:\n{options}\n" + "\n".join(pages) + "\n```\n"


def api_pages(page: str) -> dict[str, str]:
    """That page with its names as links, and a page of docstrings for each module on it."""
    modules, _, last = page.partition("## Members")
    members = {
        name: _NAME.findall(listed)
        for classes, listed in _ROW.findall(last)
        for name in _NAME.findall(classes)
    }
    overview, *sections = re.split(r"^(?=## )", modules, flags=re.MULTILINE)
    pages = {}
    for section in sections:
        module = section.split("`")[1]
        overview += re.sub(r"(?<=[|,] )`(\w+)`", rf"{{py:obj}}`~{module}.\1`", section)
        pages[f"{module}.md"] = _module_page(module, section, members)
    made = {API.replace("python-api.md", name): text for name, text in pages.items()}
    return made | {API: f"{overview}## Members{last}{toctree(pages)}"}


def _module_page(module: str, section: str, members: dict[str, list[str]]) -> str:
    text = f"# {module}\n\n[Python API](python-api.md) explains the types in the signatures.\n"
    for topic, names in _ROW.findall(section):
        guide = re.fullmatch(r"\[(.+)\]\((.+)\)", topic)
        text += f"\n## {guide[1]}\n\nSee [the guide]({guide[2]}).\n" if guide else f"\n## {topic}\n"
        for name in _NAME.findall(names):
            text += f"\n```{{eval-rst}}\n{_entry(module, name, members.get(name, []))}```\n"
    return text


def _entry(module: str, name: str, members: list[str]) -> str:
    if not inspect.isclass(thing := getattr(importlib.import_module(module), name)):
        return f".. autofunction:: {module}.{name}\n"
    entry = f".. autoclass:: {module}.{name}\n"
    if members:
        special = ", ".join(member for member in members if member.startswith("__"))
        entry += f"   :members: {', '.join(members)}\n   :undoc-members:\n"
        entry += f"   :special-members: {special}\n" * bool(special)
    bases = [base.__name__ for base in thing.__mro__[1:] if base.__name__ in _PUBLIC_BASES]
    return entry + "".join(f"\n   A kind of `{base}`.\n" for base in bases[:1])


def command_sections() -> str:
    group: Any = typer.main.get_command(app)
    text = ""
    for name, command in group.commands.items():
        context = typer.Context(command)
        records = filter(None, (each.get_help_record(context) for each in command.params))
        rows = ([_option(option), as_markdown(meaning)] for option, meaning in records)
        text += (
            f"\n## fox {name}\n\n{command.help}\n\n{markdown_table(['Option', 'Meaning'], rows)}"
        )
    return text


def _option(spelt: str) -> str:
    """Without the Python type that Typer adds to an argument."""
    return "`" + spelt.partition(" <")[0].replace("|", r"\|") + "`"

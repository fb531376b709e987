"""Sphinx's settings. `make site` runs it, through build_site.py."""

import ast
import dataclasses
import inspect
import re
import textwrap
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

project = html_title = "fox-envs"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx_copybutton"]

myst_heading_anchors = 3
myst_enable_extensions = ["html_image"]
smartquotes = False  # It would make a dash of --flag.

default_role = "code"
add_module_names = False
autodoc_member_order = "bysource"
python_maximum_signature_line_length = 88
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_theme_options = {
    "light_css_variables": dict.fromkeys(["color-brand-primary", "color-brand-content"], "#b3450b"),
    "dark_css_variables": dict.fromkeys(["color-brand-primary", "color-brand-content"], "#ff9d5c"),
}
html_static_path = ["style.css"]
html_css_files = ["style.css"]
html_copy_source = html_show_copyright = html_show_sphinx = False

# Only our functions make these, so their constructors are not public.
_RETURNED = {"Rules", "Decisions", "States", "Solution", "MDP", "ValuePolicy", "QTable"}
_RETURNED |= {"RaceValues", "OutfoxedValues", "Evaluation", "Tournament", "Run"}
_RETURNED |= {"CurvePoint", "Diagnosis", "PuzzleScores"}
_RETURNED |= {"Recipe", "Learner"}


class _Text(str):
    __repr__ = str.__str__


def _as_written(_: Sphinx, what: str, name: str, thing: Any, *__: Any) -> tuple[str, str] | None:
    """Types as the source names them. Python spells an alias out, which can take ten lines."""
    function = thing.__init__ if what == "class" else getattr(thing, "__func__", thing)
    if what not in ("class", "function", "method") or not inspect.isfunction(function):
        return None
    if name.rpartition(".")[2] in _RETURNED:
        return "", ""
    if dataclasses.is_dataclass(thing):  # whose __init__ has no source
        return None
    node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(node, ast.FunctionDef)
    arguments = (each for each in ast.walk(node.args) if isinstance(each, ast.arg))
    types = {each.arg: _type(each.annotation) for each in arguments if each.annotation}
    parameters = [
        each.replace(annotation=types[each.name])
        for each in inspect.signature(function).parameters.values()
        if each.name in types
    ]
    returned = "" if what == "class" or node.returns is None else _type(node.returns)
    return str(inspect.Signature(parameters)), returned


def _type(annotation: ast.expr) -> _Text:
    is_quoted = isinstance(annotation, ast.Constant) and isinstance(annotation.value, str)
    return _Text(ast.literal_eval(annotation) if is_quoted else ast.unparse(annotation))


def _shorten_arrays(_: Sphinx, page: nodes.document) -> None:
    """The types of attributes and of overloads do not pass through `_as_written`."""
    spelt_out = r"(?:numpy\.)?ndarray\[tuple\[Any, \.\.\.\], dtype\[(.*)\]\]"
    for node in [*page.findall(addnodes.desc_annotation), *page.findall(addnodes.desc_returns)]:
        text, count = re.subn(spelt_out, r"NDArray[\1]", nodes.Element.astext(node))
        if count:
            node[:] = [nodes.Text(text)]


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-signature", _as_written)
    app.connect("doctree-read", _shorten_arrays)

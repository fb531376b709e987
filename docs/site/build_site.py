"""Build the manual as a site in build/site. A warning, such as a broken link, is an error.

The pages are plain Markdown, for a git host. Sphinx gets a copy of them with what only a site can
have: a sidebar, the docstrings, each command's options, and a page for each linked source file.
"""

import re
import shutil
import sys
from pathlib import Path

from reference_pages import API, COMMANDS, api_pages, command_sections, toctree
from sphinx.cmd.build import build_main

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SOURCE, SITE = ROOT / "build" / "site-source", ROOT / "build" / "site"
_LINK = re.compile(r'(?:\]\(|<img src=")(?!https?:)([^)#"]+)')
# Other linked files, such as notebooks, are offered for download.
_LANGUAGES = {".py": "python", ".yaml": "yaml", ".toml": "toml", ".cff": "yaml", "": "text"}


def pages() -> dict[str, str]:
    """By their paths from the root. The README is the front page."""
    paths = [*ROOT.glob("docs/**/*.md"), ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]
    texts = {path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    texts["index.md"] = readme + _sidebar(readme)
    texts[COMMANDS] += command_sections()
    return texts | api_pages(texts[API])


def _sidebar(readme: str) -> str:
    parts = re.findall(r"^\| ([^|]+) \| (\[.*)", readme.partition("## Manual")[2], re.MULTILINE)
    return "".join(toctree(_LINK.findall(links), caption) for caption, links in parts)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _bring(file: Path) -> None:
    """A link to `x.py` finds the page `x.py.md`, since there is no such file beside it."""
    name = file.relative_to(ROOT).as_posix()
    if (language := _LANGUAGES.get(file.suffix)) is None:
        (SOURCE / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, SOURCE / name)
    else:
        shown = f"````{language}\n{file.read_text(encoding='utf-8')}````\n"
        head = f"---\norphan: true\nno-search: true\n---\n# `{name}`\n"
        _write(SOURCE / f"{name}.md", head + shown)


def main() -> int:
    for folder in (SOURCE, SITE):
        shutil.rmtree(folder, ignore_errors=True)
    for name, text in pages().items():
        _write(SOURCE / name, text)
        for target in _LINK.findall(text):
            if (
                file := ((ROOT / name).parent / target).resolve()
            ).is_file() and file.suffix != ".md":
                _bring(file)
    places = ["--conf-dir", HERE, "--doctree-dir", SOURCE / ".doctrees", SOURCE, SITE]
    return build_main(["--fail-on-warning", "--quiet", *map(str, places)])


if __name__ == "__main__":
    sys.exit(main())

"""Finds the answers in what a course system delivers: files, folders and zips, in any nesting."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from pathlib import Path

from grader.marking import QUESTIONS
from grader.worker import FILE

MOST_FILE_BYTES, MOST_ZIP_BYTES, MOST_DEPTH = 1_000_000, 500_000_000, 8
MOST_NAMED = 5
_KINDS = {".ipynb": "the notebook ", ".pdf": "the PDF "}
_ANSWERS = re.compile(rf"^(?:STUDENT_ID\b|def (?:{'|'.join(QUESTIONS)})\()".encode(), re.MULTILINE)
_ID = re.compile(r"""^STUDENT_ID\s*(?::[^=\n]*)?=[ \t]*(?:(["'])(.*?)\1|([\w.]+))""", re.MULTILINE)
# RuntimeError is for a zip with a password, or of an unknown kind.
_UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Submission:
    name: str
    #: None if there is nothing to mark, and then `note` says why.
    source: bytes | None
    note: str = ""

    @property
    def student_id(self) -> str:
        """The file's STUDENT_ID, read without running it; or empty."""
        lines = (self.source or b"").decode("utf-8-sig", errors="replace").splitlines()
        found = _ID.search("\n".join(lines))
        return (found[2] or found[3] or "").strip() if found else ""


def submissions(path: Path) -> list[Submission]:
    """One for each file of answers, and one for each entry of the folder or zip that holds none."""
    entries = _entries(path)
    # Zipping and unzipping wrap a download in more folders.
    while len(entries) == 1 and entries[0].is_dir() and not (entries[0] / FILE).is_file():
        entries = _entries(entries[0])
    found = []
    for each in entries:
        others: list[str] = []
        answers = list(_search(each, each.name, 0, others))
        found += answers or [Submission(each.name, None, _unmarked(others))]
    return found


def _unmarked(others: list[str]) -> str:
    named = [_KINDS.get(Path(name).suffix.lower(), "") + name for name in others[:MOST_NAMED]]
    if len(others) > MOST_NAMED:
        named.append(f"and {len(others) - MOST_NAMED} more")
    only = f", only {', '.join(named)}" if named else ""
    return f"Not marked: found no Python file of answers{only}."


def read(path: Traversable, most: int = MOST_FILE_BYTES) -> bytes:
    with path.open("rb") as file:
        if len(content := file.read(most + 1)) > most:
            raise ValueError(f"it is over {most // 1_000_000} MB")
    return content


def _holds(path: Traversable) -> bool:
    return path.is_dir() or path.name.lower().endswith(".zip")


def _entries(path: Traversable) -> list[Traversable]:
    if not path.is_dir():
        path = zipfile.Path(io.BytesIO(read(path, MOST_ZIP_BYTES)))
    shown = (each for each in path.iterdir() if not each.name.startswith((".", "__MACOSX")))
    return sorted(shown, key=lambda each: each.name.casefold())


def _search(path: Traversable, name: str, depth: int, others: list[str]) -> Iterator[Submission]:
    """The names of files that are not answers are added to `others`."""
    # A link could lead to the teacher's solutions, and a virtual environment is not homework.
    if (isinstance(path, Path) and path.is_symlink()) or path.name == "site-packages":
        return
    try:
        if _holds(path) and depth < MOST_DEPTH:
            for each in _entries(path):
                yield from _search(each, f"{name}/{each.name}", depth + 1, others)
            return
        if path.is_file() and path.name.lower().endswith((".py", ".py.txt")):
            source = read(path)
            if "answers" in path.name.lower() or _ANSWERS.search(source):
                yield Submission(name, source)
                return
        others.append(path.name)
    except _UNREADABLE as error:
        yield Submission(name, None, f"Not marked: {error}.")

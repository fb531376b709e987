"""The folder that holds a diagnosis: its page, its decisions and its figures."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from fox_agents.system.files import (
    LOCK_FILE,
    check_writable,
    link_target,
    locked,
    numbered_folder,
    write_atomically,
)
from fox_envs import FoxError
from fox_envs.rule_sets import RuleSets
from fox_train.diagnosis.side_by_side import SideBySide
from fox_train.diagnosis.tables import COLUMNS, write_decisions
from fox_train.evaluation.outputs import write_each
from fox_train.json_files import write_json

FORMAT_VERSION = 1
DIAGNOSES = Path("diagnoses")
FIGURES_FILE, PAGE_FILE, DECISIONS_FILE = "diagnosis.json", "index.html", "decisions.csv"
_KIND = "diagnosis"
# Each file says at its start that it is a diagnosis's. A column that the user added does not.
_OPENINGS = {
    FIGURES_FILE: rf'\{{\s*"version": \d+,\s*"kind": "{_KIND}"',
    PAGE_FILE: r'<!doctype html>\s*<html lang="en" data-kind="fox-diagnosis">',
    DECISIONS_FILE: rf"version,agent(,({'|'.join(COLUMNS)}|state_\w+))+\r?\n",
}
_OPENING_BYTES = 4096


@contextlib.contextmanager
def claimed(out: Path | None, rule_sets: RuleSets) -> Iterator[Path]:
    """Hold `out`, or the next free folder in `diagnoses/`. A new one that stays empty goes again.

    It fails before long work if the files could not be written after it.
    """
    is_new = out is None or not out.exists()
    folder = numbered_folder(DIAGNOSES, rule_sets.folder_label) if out is None else out
    if folder.exists() and not folder.is_dir():
        raise FoxError(f"{folder} is a file, and a diagnosis needs a folder")
    for name in _OPENINGS:
        _check_own(folder / name)
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as held:
        held.enter_context(locked(folder))
        try:
            for name in _OPENINGS:
                check_writable(folder / name)
            yield folder
        finally:
            held.close()
            with contextlib.suppress(OSError):
                if is_new and {each.name for each in folder.iterdir()} <= {LOCK_FILE}:
                    (folder / LOCK_FILE).unlink(missing_ok=True)
                    folder.rmdir()


def _check_own(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES).decode("utf-8-sig", "replace")
        if opening and not re.match(_OPENINGS[path.name], opening):
            raise FoxError(
                f"{path} is not as a diagnosis wrote it, so it stays; choose a new folder"
            )


def figures_of(compared: SideBySide) -> dict[str, object]:
    return {"version": FORMAT_VERSION, "kind": _KIND, **compared.to_dict()}


def write_files(folder: Path, compared: SideBySide) -> list[BaseException]:
    """What went wrong. One file's failure does not keep the next from being written."""
    decisions = [(each.result.agent, each.decisions) for each in compared.found]
    writers: dict[str, Callable[[Path], None]] = {
        FIGURES_FILE: lambda path: write_json(path, figures_of(compared), FORMAT_VERSION),
        DECISIONS_FILE: lambda path: write_decisions(path, decisions),
        PAGE_FILE: lambda path: _write_page(path, compared),
    }
    return write_each(functools.partial(_replace, folder / name, writers[name]) for name in writers)


def _replace(path: Path, write: Callable[[Path], None]) -> None:
    _check_own(path)
    try:
        write(path)
    except BaseException:
        # An earlier diagnosis's file would pass for part of this one.
        with contextlib.suppress(OSError):
            if path.is_file():
                link_target(path).unlink()
        raise


def _write_page(path: Path, compared: SideBySide) -> None:
    # Here, because matplotlib takes a while to import.
    from fox_train.diagnosis.page import page

    write_atomically(path, page(compared).encode())

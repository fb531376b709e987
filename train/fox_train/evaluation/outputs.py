"""The files of an evaluation: checked before it starts, and never at the cost of its results."""

import os
import reprlib
from collections.abc import Callable, Iterable
from pathlib import Path

from fox_envs import FoxError
from fox_train.evaluation.folder import is_folders_own, prepare_folder
from fox_train.evaluation.game_log import check_csv


def checked_outputs(csv: object, out: object) -> tuple[Path | None, Path | None]:
    """The CSV file and the folder, which is made if it is new."""
    file, folder = _checked_path("csv", csv), _checked_path("out", out)
    # One that is to go in the folder has to wait for it.
    is_inside = False
    if file is not None and folder is not None:
        target, home = Path(os.path.realpath(file)), Path(os.path.realpath(folder))
        is_inside = target.parent == home
        if home.is_relative_to(target) or (is_inside and is_folders_own(target.name)):
            raise FoxError(f"the evaluation's folder needs {file}; choose another name for the CSV")
    if file is not None and not is_inside:
        check_csv(file)
    if folder is not None:
        prepare_folder(folder)
    if file is not None and is_inside:
        check_csv(file)
    return file, folder


def write_each(writers: Iterable[Callable[[], None]]) -> list[BaseException]:
    """What went wrong. One file's failure does not keep the next from being written."""
    errors: list[BaseException] = []
    for write in writers:
        try:
            write()
        except (OSError, FoxError, KeyboardInterrupt) as error:
            errors.append(error)
    return errors


def _checked_path(name: str, path: object) -> Path | None:
    if path is not None and not (isinstance(path, str | os.PathLike) and path):
        raise FoxError(f"{name} should be a path, not {reprlib.repr(path)}")
    return None if path is None else Path(path)

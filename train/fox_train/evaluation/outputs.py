"""The files of an evaluation: checked before it starts, and never at the cost of its results."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from fox_envs import FoxError
from fox_envs.settings.validation import checked_path
from fox_train.evaluation.folder import is_folders_own, prepare_folder
from fox_train.evaluation.game_log import check_csv
from fox_train.evaluation.keeping import InNewFolder, Out


def checked_outputs(csv: object, out: object) -> tuple[Path | None, Out]:
    """The CSV file and the folder, which is made if it is new."""
    file = None if csv is None else checked_path("csv", csv)
    unasked = out if isinstance(out, InNewFolder) else None
    folder = None if out is None or unasked else checked_path("out", out)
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
    return file, folder or unasked


def write_each(writers: Iterable[Callable[[], None]]) -> list[BaseException]:
    """What went wrong. One file's failure does not keep the next from being written."""
    errors: list[BaseException] = []
    for write in writers:
        try:
            write()
        except (OSError, FoxError, KeyboardInterrupt) as error:
            errors.append(error)
    return errors

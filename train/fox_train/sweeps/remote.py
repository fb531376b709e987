"""Finishing one run in another process. A learner of the user's own travels there with it.

It goes from the sweep straight to its worker, and never through a file.
"""

import pickle
import sys
import traceback
from pathlib import Path

import cloudpickle

import fox_train
from fox_envs import FoxError


def packed(learner: type | None) -> bytes:
    """One from a module goes by its name, and one from a script or a notebook goes whole."""
    module = sys.modules.get(learner.__module__) if learner else None
    folders = []
    if file := getattr(module, "__file__", None):
        package = getattr(module, "__package__", None)
        folders = [str(Path(file).absolute().parents[package.count(".") + 1 if package else 0])]
    try:
        return pickle.dumps((folders, cloudpickle.dumps(learner)))
    except (pickle.PicklingError, TypeError) as error:
        raise FoxError(
            f"{learner} cannot be sent to a worker ({error}); put it in a module"
        ) from None


def finish(folder: Path, packed_learner: bytes, device: str | None = None) -> None:
    folders, learner = pickle.loads(packed_learner)
    # At the end, so that no file beside the learner shadows a package.
    sys.path += [each for each in folders if each not in sys.path]
    kind = pickle.loads(learner)
    try:
        fox_train.resume(folder, algorithm=kind, device=device)
    except Exception as error:
        if kind is None or isinstance(error, FoxError):
            raise
        raise FoxError(_in_one_line(error, kind)) from error


def _in_one_line(error: Exception, learner: type) -> str:
    """With the last place in the learner's own module."""
    places = [
        f" ({frame.f_code.co_filename}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == learner.__module__
    ]
    return f"{type(error).__name__}: {' '.join(str(error).split())}{''.join(places[-1:])}"

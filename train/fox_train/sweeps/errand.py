"""Finishing one run in another process. A learner of the user's own travels there with it.

It goes from the sweep straight to its worker, and never through a file.
"""

import pickle
import sys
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
    fox_train.resume(folder, algorithm=pickle.loads(learner), device=device)

"""A local worker: `python -m fox_train.sweeps.worker FOLDER`, with its packed learner on stdin."""

import sys
from pathlib import Path

from fox_envs import FoxError
from fox_train.sweeps.remote import finish

if __name__ == "__main__":
    try:
        finish(Path(sys.argv[1]), sys.stdin.buffer.read())
    except (FoxError, OSError) as error:
        sys.exit(" ".join(str(error).splitlines()))

"""SIGTERM to a container's first process, which the system spares unless it has a handler."""

import json
import signal
import subprocess
import sys

import pytest

from support.runs import BRIEF

AS_FIRST_PROCESS = """
import os, signal, sys
import waitress.server
import fox_train
from fox_train.cli import main
from fox_train.sweeps import local

deliver = signal.raise_signal
signal.raise_signal = lambda kind: signal.getsignal(kind) is signal.SIG_DFL or deliver(kind)
os.getpid = lambda: 1

def be_terminated(*_, **__):
    signal.raise_signal(signal.SIGTERM)
    os._exit(0)

class Worker:
    def terminate(self):
        print("worker ended", flush=True)

def wait_for_worker(futures):
    return be_terminated([future.result() for future in futures])

local._finish = lambda folder, learner, started: started.append(Worker())
local.as_completed = wait_for_worker
fox_train.train = waitress.server.BaseWSGIServer.run = be_terminated
main(sys.argv[1:])
"""


@pytest.mark.slow
@pytest.mark.parametrize("line", ["sweep sweep.json", "train outfoxed-mini", "serve --port=0"])
def test_a_first_process_ends(line, tmp_path):
    settings = {"rules": "outfoxed-mini", "recipe": BRIEF["q-learning"]}
    (tmp_path / "sweep.json").write_text(json.dumps(settings))
    command = [sys.executable, "-c", AS_FIRST_PROCESS, *line.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 128 + signal.SIGTERM, done.stderr
    assert ("worker ended" in done.stderr) == line.startswith("sweep")

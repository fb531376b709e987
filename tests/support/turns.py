"""Live training that goes only as far as a test lets it, however fast the machine is."""

import threading
import time

from fox_train.classroom.web.trainings import Trainings

# Only a test that would otherwise hang waits this long.
PATIENCE = 180


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Turns:
    def __init__(self, monkeypatch):
        #: A run with so many points passes its turns.
        self.most_points = 3
        #: While it is clear, the first browser in line keeps its turn.
        self.moving = threading.Event()
        self.moving.set()
        #: The runs that have trained, a turn each.
        self.taken = []
        train = Trainings._train

        def when_allowed(trainings, run):
            assert self.moving.wait(PATIENCE)
            if len(run.points) >= self.most_points:
                return time.sleep(0.02)
            train(trainings, run)
            return self.taken.append(run.id)

        monkeypatch.setattr(Trainings, "_train", when_allowed)

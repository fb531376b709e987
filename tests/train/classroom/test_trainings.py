"""The live runs: their turns, their files, and the games against their agents."""

import errno
import json
import os
import re
import signal
import stat
import subprocess
import sys
import tempfile
import urllib.request

import numpy as np
import pytest

from fox_train.classroom.web import checkpoints, trainings
from fox_train.classroom.web.cache import Cache
from fox_train.classroom.web.worker import Worker
from support.routes import act, start
from support.turns import Turns, wait_for

USUAL = {"browser": "ann", "lesson": "decay", "exploration": 0.3, "step_size": 1.0, "seed": 0}
posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs signals and modes")


@pytest.fixture
def turns(monkeypatch, tmp_path, menu):
    """Runs train in this process, and keep their files under `tmp_path`."""
    monkeypatch.setattr(Worker, "run", lambda self, job, report=None: job(report))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    turns = Turns(monkeypatch)
    yield turns
    turns.moving.set()
    menu.close()


def begin(client, **wish):
    reply = client.post("/api/runs", json=USUAL | wish)
    assert reply.status_code == 201, reply.json
    return reply.json["id"]


def control(client, run, verb):
    return client.post(f"/api/runs/{run}/{verb}", json={})


def seen(client, browser="ann", **known):
    return client.get("/api/runs", query_string={"browser": browser, **known}).json


def shown(client, run):
    return next(each for each in seen(client)["runs"] if each["id"] == run)


def train_to(client, turns, run, points):
    """And pause it there."""
    turns.most_points = points
    control(client, run, "resume")
    wait_for(lambda: len(shown(client, run)["points"]) == points)
    control(client, run, "pause")
    wait_for(lambda: not seen(client)["line"])
    return shown(client, run)["points"]


def files(folder):
    return list(folder.rglob("*.safetensors"))


def test_pauses_change_nothing_and_leave_one_file_a_run(client, turns, tmp_path):
    paused = begin(client)
    for points in (3, 6, 9):
        curve = train_to(client, turns, paused, points)
        client.post("/api/preview", json={"run": paused})
        assert len(files(tmp_path)) == 1
    assert train_to(client, turns, begin(client), 9) == curve
    assert curve[-1]["win_rate"] > curve[0]["win_rate"] + 0.15
    assert seen(client, **{paused: 7})["runs"][0]["points"] == curve[7:]
    control(client, paused, "remove")
    assert len(files(tmp_path)) == 1


def test_a_run_finishes_and_stays_finished(client, turns, monkeypatch):
    monkeypatch.setattr(trainings, "POINTS", 2)
    run = begin(client)
    wait_for(lambda: not seen(client)["line"])
    for verb in ("pause", "resume"):
        control(client, run, verb)
        assert shown(client, run)["status"] == "finished"


def test_a_game_keeps_its_agent_through_pauses_seats_and_removal(client, menu, turns, tmp_path):
    # With room for one agent, each is read from its file again and again.
    menu.trainings._seated = Cache(1)
    run = begin(client)
    steps = train_to(client, turns, run, 3)[-1]["steps"]
    view = start(client, run=run, seats=["learner"] * 2).json
    assert f"{steps:,} moves" in view["about"]["learner"]["description"]
    early = menu.trainings.as_guest(menu.trainings[run])
    values, later = early.get().values.copy(), {"id": None}
    for points in (6, 9):
        train_to(client, turns, run, points)
        later = start(client, run=run, seats=["learner"] * 2, replaces=later["id"]).json
        assert act(client, later, "step").json["revision"] == 1
        # The first game's, and the one that the run shares with the later game.
        assert len(files(tmp_path)) == 2
    control(client, run, "remove")
    np.testing.assert_array_equal(early.get().values, values)
    assert act(client, view, "step").json["revision"] == 1
    del early
    for game in (view, later):
        start(client, replaces=game["id"])
    assert files(tmp_path) == []
    assert "no agent named" in start(client, seats=["learner"] * 2).json["error"]


def test_browsers_take_turns_however_many_runs_each_has(client, turns):
    turns.moving.clear()
    keen = [begin(client) for _ in range(3)]
    others = [begin(client, browser=name) for name in ("bo", "cy", "di", "ed")]
    assert seen(client, "ed")["line"] == {"browsers": 5, "ahead": 4, "seconds": 4}
    assert [run["id"] for run in seen(client, "ed")["runs"]] == others[-1:]
    assert "that run has not had its first turn" in start(client, run=others[0]).json["error"]
    turns.moving.set()
    wait_for(lambda: len(turns.taken) == 7)
    assert turns.taken == [keen[0], *others, *keen[1:]]


def test_a_repeated_request_acts_once(client, turns):
    turns.most_points = 0
    run = begin(client, once="a")
    assert begin(client, once="a") == run != begin(client, once="b")
    for verb in ("pause", "resume", "remove"):
        assert [control(client, run, verb).status_code for _ in range(2)] == [200, 200]
    assert control(client, run, "resume").status_code == 404
    assert [each["number"] for each in seen(client)["runs"]] == [2]


def test_a_full_folder_refuses_and_loses_nothing(client, turns, monkeypatch, tmp_path):
    train_to(client, turns, old := begin(client), 3)
    curve = train_to(client, turns, waiting := begin(client), 3)
    used = sum(file.stat().st_size for file in files(tmp_path))
    monkeypatch.setattr(checkpoints, "_MOST_BYTES", checkpoints._FILE_BYTES + used - 1)
    refusal = client.post("/api/runs", json=USUAL)
    assert refusal.status_code == 429
    assert "remove one to make room" in refusal.json["error"]
    turns.most_points = 6
    control(client, waiting, "resume")
    wait_for(lambda: "remove one to make room" in shown(client, waiting)["problem"])
    assert shown(client, waiting)["status"] == "paused"
    control(client, old, "remove")
    assert train_to(client, turns, waiting, 6)[:3] == curve


def test_a_turn_that_fails_pauses_its_run_with_what_it_had(client, turns, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run = begin(client)
    curve = train_to(client, turns, run, 3)
    with monkeypatch.context() as patch:
        patch.setattr(trainings, "write_tensors", fail)
        turns.most_points = 6
        control(client, run, "resume")
        wait_for(lambda: not seen(client)["line"])
    assert "cannot write to its disk (No space left" in shown(client, run)["problem"]
    assert (shown(client, run)["status"], shown(client, run)["points"]) == ("paused", curve)
    assert train_to(client, turns, run, 6)[:3] == curve
    assert shown(client, run)["problem"] == ""


def test_a_chart_and_the_server_take_only_so_many_runs(client, turns, monkeypatch):
    turns.most_points = 0
    monkeypatch.setattr(trainings, "_MOST_RUNS", trainings.RUNS_A_CHART + 1)
    for _ in range(trainings.RUNS_A_CHART):
        begin(client)
    assert "a chart holds 6 runs" in client.post("/api/runs", json=USUAL).json["error"]
    begin(client, lesson="step-size")
    assert client.post("/api/runs", json=USUAL | {"browser": "bo"}).status_code == 429


@posix_only
def test_the_folder_is_private_and_goes_with_the_server(client, menu, turns, tmp_path):
    train_to(client, turns, begin(client), 3)
    assert stat.S_IMODE(files(tmp_path)[0].parent.stat().st_mode) == 0o700
    menu.close()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@posix_only
def test_no_signal_leaves_a_folder_for_good(tmp_path):
    def serve_and_end(name):
        command = [sys.executable, "-m", "fox_train", "serve", "--port=0"]
        variables = os.environ | {"TMPDIR": str(tmp_path)}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as server:
            try:
                address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
                before, kind = set(folders()), {"Content-Type": "application/json"}
                wish = urllib.request.Request(
                    f"{address}api/runs", json.dumps(USUAL).encode(), kind
                )
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(wish).close()
                wait_for(lambda: set(folders()) - before)
            finally:
                server.send_signal(getattr(signal, name))

    def folders():
        return list(tmp_path.glob(".fox-runs*/draft"))

    serve_and_end("SIGKILL")
    assert len(folders()) == 1
    # The next server also clears away what that one left.
    for name in ("SIGTERM", "SIGHUP"):
        serve_and_end(name)
        assert list(tmp_path.glob(".fox-runs*")) == []


@pytest.mark.parametrize(
    ("wish", "problem"),
    [
        ({"lesson": "chess"}, "no lesson named 'chess'"),
        ({"exploration": 1.5}, "exploration"),
        ({"step_size": 0}, "from 0.01 to 1"),
        ({"steps": 10**12}, "steps"),
        ({"browser": ""}, "browser"),
        ({"lesson": "network", "step_size": 0.006, "decays": False}, "always decays"),
    ],
)
def test_a_run_takes_only_the_settings_on_offer(client, wish, problem):
    reply = client.post("/api/runs", json=USUAL | wish)
    assert reply.status_code == 400
    assert problem in reply.json["error"]

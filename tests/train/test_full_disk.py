"""Writers on a disk that fills. A limit on a child process's file sizes stands in for one."""

import json
import subprocess
import sys
from pathlib import Path

import minari
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from fox_agents import load_weights
from fox_envs import FoxError
from fox_train import Tracker, evaluate, export, resume, sweep, train
from fox_train.runs import run_folder
from fox_train.sweeps import local
from support.runs import BRIEF

RACE = "fleeting-foxes-mini"
TABLE = BRIEF["q-learning"] | {"evaluations": 2}
_PRELUDE = f"""
import resource, sys
import fox_train
from fox_train.cli import main
RACE = {RACE!r}

def room(size=resource.getrlimit(resource.RLIMIT_FSIZE)[0]):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
"""


@pytest.fixture
def child(tmp_path, monkeypatch):
    """Runs a program in which `room(bytes)` fills the disk, and `room()` frees it."""
    monkeypatch.chdir(tmp_path)

    def run(program):
        # With -B, because the limit would cut Python's own cache files short.
        command = [sys.executable, "-BP", "-c", _PRELUDE + program]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert ended.returncode == 0, ended.stderr[-2000:]
        return ended

    return run


def hidden(folder):
    return {path.name for path in folder.rglob(".*")} - {".lock"}


def test_a_log_that_fails_says_so_and_goes_on_whole_when_there_is_room(child, tmp_path):
    failed_at, message = child("""
with fox_train.Tracker(RACE, "mine", out="run", curve_games=10, final_games=10) as run:
    room(1000)
    try:
        for step in range(100_000):
            run.log(step, {"loss": step})
    except OSError as error:
        print(step, error, sep="\\n")
    room()
    run.log(step, {"loss": step})
    run.record(step, "greedy")
""").stdout.splitlines()
    assert "events.out.tfevents" in message
    logged = EventAccumulator(str(tmp_path / "run/tensorboard")).Reload().Scalars("loss")
    assert [(each.step, each.value) for each in logged] == [
        (step, step) for step in range(int(failed_at) + 1)
    ]


@pytest.mark.slow
def test_each_command_names_its_file_and_loses_nothing(child, tmp_path, empty_cache):
    (tmp_path / "recipe.yaml").write_text(json.dumps(TABLE))
    (tmp_path / "game.gif").write_bytes(b"old")
    ended = child("""
room(4000)
print(main(["train", RACE, "--config=recipe.yaml", "--out=run"]))
print(main(["replay", RACE, "--out=game.gif", "--width=160"]))
print(main(["eval", RACE, "--agent=random", "--games=20000", "--out=games"]))
room(100)
print(main(["solve", RACE]))
""")
    printed, told = ended.stdout.split(), ended.stderr
    assert [*printed[:3], printed[-1]] == ["2", "2", "2", "0"]
    for words in (".safetensors'; to go on", ": 'game.gif'", ": 'games/agent-0.games'"):
        assert words in told
    assert f"could not be cached: [Errno 27] File too large: '{empty_cache}" in told
    assert "%" in ended.stdout
    assert (tmp_path / "game.gif").read_bytes() == b"old"
    assert not hidden(tmp_path)
    assert resume("run").evaluation.results[0].games == TABLE["final_games"]
    kept, fresh = (evaluate(RACE, "random", games=20_000, out=out) for out in ("games", None))
    assert kept.results[0].wins == fresh.results[0].wins


def test_an_export_ends_with_an_error_wherever_the_disk_fills(child, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    export(RACE, "random", games=10, name="kept-v0", reference_games=0)
    size = (tmp_path / "kept-v0/data/main_data.hdf5").stat().st_size
    limits = [100, *range(size - 1, 2000, -size // 12)]
    told = child(f"""
import minari
for limit in {limits}:
    room(limit)
    main(["export", RACE, "--agent=random", "--games=10", "--name=new-v0", "--reference-games=0"])
""").stderr
    errors = [line for line in told.splitlines() if "compiling" not in line]
    assert errors == [f"fox: [Errno 27] File too large: '{tmp_path / 'new-v0'}'"] * len(limits)
    assert [path.name for path in tmp_path.iterdir()] == ["kept-v0"]
    assert minari.load_dataset("kept-v0").total_episodes == 10


def test_the_next_export_removes_what_a_killed_one_left(child, tmp_path):
    child("""
import os
fox_train.export(RACE, lambda *_: os._exit(0), out=".", name="killed-v0", reference_games=0)
""")
    assert hidden(tmp_path)
    export(RACE, "random", games=1, out=tmp_path, name="next-v0", reference_games=0)
    assert [path.name for path in tmp_path.iterdir()] == ["next-v0"]


@pytest.fixture
def failing_write(tmp_path, monkeypatch):
    """Arranges that the disk is full for the write after this many. It counts them all."""
    monkeypatch.chdir(tmp_path)

    def arrange(sound):
        writes = []

        def sync(_):
            writes.append(None)
            if len(writes) - 1 == sound:
                raise OSError(28, "No space left on device")

        monkeypatch.setattr("os.fsync", sync)
        return writes

    return arrange


@pytest.mark.slow
def test_a_run_can_be_finished_whichever_write_fails(failing_write):
    writes = failing_write(None)
    train(RACE, TABLE, out="whole")
    for sound in range(len(writes)):
        failing_write(sound)
        with pytest.raises(OSError, match=f"No space left on device: 'run-{sound}") as raised:
            train(RACE, TABLE, out=(out := f"run-{sound}"))
        can_resume = "--resume" in "".join(getattr(raised.value, "__notes__", []))
        folder = (resume(out) if can_resume else train(RACE, TABLE, out=out)).folder
        points = json.loads((folder / "curve.json").read_text())["points"]
        assert [point["steps"] for point in points] == [0, 512, 1024]
        assert [*run_folder.past_agents(folder)] == [0, 512, 1024]
        assert load_weights(folder)


def test_a_record_that_failed_can_be_made_again(failing_write):
    with Tracker(RACE, "mine", out="run", curve_games=10, final_games=10) as run:
        failing_write(0)
        with pytest.raises(OSError, match=r"curve\.json"):
            run.record(5, "greedy")
        assert run.steps is None
        assert run.record(5, "greedy").steps == 5
        with pytest.raises(FoxError, match="steps should be"):
            run.log(2**63, {"loss": 1})


def test_a_sweep_starts_no_more_runs_on_a_full_disk(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    def fill_the_disk(folders, _workers):
        monkeypatch.setattr(Path, "write_bytes", full)
        for folder in folders:
            started.append(folder)
            yield folder, "no space"

    started = []
    monkeypatch.setattr(local, "finish_all", fill_the_disk)
    with pytest.raises(OSError, match="No space") as raised:
        sweep({"rules": RACE, "recipe": TABLE, "seeds": 3}, tmp_path)
    assert (raised.value.filename, len(started)) == (str(tmp_path), 1)


def test_a_replay_that_cannot_be_written_solves_nothing(fox, empty_cache):
    status, _, told = fox("replay", RACE, "--agent=optimal", "--out=nowhere/game.gif")
    assert (status, empty_cache.exists()) == (2, False)
    assert "its folder does not exist" in told

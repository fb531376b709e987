"""Replacing a file."""

import os
import stat
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from fox_agents.system.files import atomic_file, write_atomically
from fox_agents.trained.tensors import read_tensors, write_tensors
from fox_envs import FoxError


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_and_its_target_is_written(tmp_path, exists):
    (tmp_path / "elsewhere").mkdir()
    target, link = tmp_path / "elsewhere" / "real", tmp_path / "link"
    if exists:
        target.write_bytes(b"old")
    link.symlink_to("elsewhere/real")
    write_atomically(link, b"new")
    assert (link.is_symlink(), target.read_bytes()) == (True, b"new")
    assert list(target.parent.iterdir()) == [target]


def test_a_loop_of_links_is_refused(tmp_path):
    (tmp_path / "link").symlink_to("link")
    with pytest.raises(FoxError, match="loop"):
        write_atomically(tmp_path / "link", b"new")


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_file_keeps_its_permissions(tmp_path, mode):
    (path := tmp_path / "file").touch()
    path.chmod(mode)
    write_atomically(path, b"new")
    assert stat.S_IMODE(path.stat().st_mode) == mode


@pytest.fixture
def held_open(tmp_path, monkeypatch):
    """A file that, as on Windows, cannot be replaced until this many seconds have been slept."""

    def hold(seconds):
        def replace(draft, path):
            if sum(slept) < seconds:
                raise PermissionError(13, "Access is denied")
            os.replace(draft, path)  # noqa: PTH105

        slept = []
        monkeypatch.setattr(time, "sleep", slept.append)
        monkeypatch.setattr(Path, "replace", replace)
        (tmp_path / "file").write_bytes(b"old")
        return tmp_path / "file"

    return hold


def test_a_file_that_is_open_for_a_moment_is_replaced(held_open):
    write_atomically(path := held_open(seconds=3), b"new")
    assert path.read_bytes() == b"new"


def test_a_file_that_stays_open_is_left_whole(held_open):
    path = held_open(seconds=60)
    with pytest.raises(PermissionError):
        write_atomically(path, b"new")
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"old", [path])


_WRITER = """
import pathlib, sys
from fox_agents.system.files import atomic_file
with atomic_file(pathlib.Path(sys.argv[1])) as file:
    file.write(b"theirs")
    print(flush=True)
    input()
"""


def test_a_draft_is_removed_once_its_writer_is_dead(tmp_path):
    command = [sys.executable, "-P", "-c", _WRITER, tmp_path / "theirs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        (draft,) = tmp_path.iterdir()
        os.utime(draft, (0, 0))
        write_atomically(tmp_path / "mine", b"")
        assert draft.exists()
        writer.kill()
    write_atomically(tmp_path / "mine", b"")
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def test_two_drafts_of_one_process_leave_each_other_alone(tmp_path):
    with atomic_file(tmp_path / "file") as file:
        write_atomically(tmp_path / "file", b"first")
        file.write(b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"second"]


def test_only_our_own_drafts_are_removed(tmp_path):
    folder, elsewhere = tmp_path / "folder", tmp_path / "elsewhere"
    new, old = (folder / f".{name}.fox-0123abcd.tmp" for name in ("about-to-lock", "never-locked"))
    for each in (new, old, elsewhere):
        each.mkdir(parents=True)
    os.utime(old, (0, 0))
    (link := folder / ".link.fox-0123abcd.tmp").symlink_to(elsewhere)
    kept = [folder / ".notes.0123abcd.tmp", folder / ".file.tmp"]
    for each in (*kept, elsewhere / "draft"):
        each.touch()
    write_atomically(folder / "file", b"")
    assert set(folder.iterdir()) == {*kept, new, link, folder / "file"}
    assert list(elsewhere.iterdir()) == [elsewhere / "draft"]


def test_tensors_of_any_layout_read_back_and_always_make_the_same_file(tmp_path):
    grid = np.arange(12, dtype=np.float32).reshape(3, 4)
    tensors = {"é": grid.T, "part": grid[:, ::2], "one": np.array(7), "none": grid[:0]}
    contents = set()
    for _ in range(20):
        write_tensors(tmp_path / "file", {"name": "Zoë"}, tensors)
        contents.add((tmp_path / "file").read_bytes())
    assert len(contents) == 1
    header, found = read_tensors(tmp_path / "file", "file")
    assert header == {"name": "Zoë"}
    np.testing.assert_equal(found, tensors)

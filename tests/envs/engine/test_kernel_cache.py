"""The disk cache is used, and never serves code from other sources or without asked-for checks."""

import json
import os
import subprocess
import sys

import pytest

HELPER = """
from fox_envs.engine.compiler import compiled

@compiled
def answer():
    return {}
"""
LOOPS = """
from fox_envs.engine.compiler import kernel
from fox_envs.engine.lanes import put_members
from elsewhere.helper import answer

@kernel
def write(out, index, size):
    out[index] = answer()
    put_members(out, 1, size, 0)
"""
# The array is a view of a longer one, so that an unchecked overrun harms nothing.
MAIN = """
import json
import numpy as np
from toy.loops import write

def overruns(index, size):
    try:
        write(np.zeros(64, np.float32)[:8], index, size)
    except IndexError:
        return "raises"
    return "passes"

out = np.zeros(8, np.float32)
write(out, 0, 7)
print(json.dumps({
    "answer": float(out[0]),
    "cached": bool(write.of(None).stats.cache_hits),
    "overruns": [overruns(8, 7), overruns(0, 8)],
}))
"""


def run(folder, boundscheck="0", **more):
    settings = {"NUMBA_BOUNDSCHECK": boundscheck, "NUMBA_CACHE_DIR": str(folder / "cache"), **more}
    result = subprocess.run(
        [sys.executable, "-B", "-c", MAIN],
        cwd=folder,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    # A compile is announced once, and a warm start says nothing.
    assert result.stderr.count("is compiling") == (not found["cached"])
    return found | {"asks_for_a_folder": "NUMBA_CACHE_DIR" in result.stderr}


def write_toy(folder):
    (folder / "toy").mkdir()
    (folder / "elsewhere").mkdir()
    (folder / "elsewhere" / "helper.py").write_text(HELPER.format(1))
    (folder / "toy" / "loops.py").write_text(LOOPS)


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    write_toy(folder)
    cold = run(folder)
    assert (cold["answer"], cold["cached"], cold["overruns"]) == (1, False, ["passes", "passes"])
    assert run(folder)["cached"]
    return folder


def test_an_edit_to_an_inlined_file_is_noticed(warm):
    helper = warm / "elsewhere" / "helper.py"
    helper.write_text(HELPER.format(2))
    try:
        assert run(warm)["answer"] == 2
    finally:
        helper.write_text(HELPER.format(1))


def test_bounds_checks_apply_although_unchecked_code_is_cached(warm):
    assert run(warm, boundscheck="1")["overruns"] == ["raises", "raises"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_replaced(warm, suffix):
    for path in (warm / "cache").rglob(f"*.{suffix}"):
        path.write_bytes(path.read_bytes()[:30])
    assert [run(warm)["cached"] for _ in range(2)] == [False, True]


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache by XDG_CACHE_HOME")
@pytest.mark.parametrize("has_home", [True, False])
def test_a_read_only_install_works(tmp_path, has_home):
    write_toy(tmp_path)
    # A file in a folder's place stops even root, whom permissions would not.
    (tmp_path / "toy" / "__pycache__").touch()
    if not has_home:
        (tmp_path / "home").touch()
    settings = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(tmp_path / "home")}
    _, second = (run(tmp_path, **settings) for _ in range(2))
    assert second["answer"] == 1
    assert (second["cached"], second["asks_for_a_folder"]) == (has_home, not has_home)

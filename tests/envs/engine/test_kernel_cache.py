"""The disk cache is used, and never serves code from other sources or without asked-for checks."""

import json
import os
import pickletools
import shutil
import subprocess
import sys
import types

import pytest

from fox_envs.engine.compiler import kernel_cache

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


def cut_short(content):
    return content[:30]


def zeroed_in_the_middle(content):
    middle = len(content) // 2
    return content[:middle] + bytes(64) + content[middle + 64 :]


def with_another_name(content):
    assert b"numba.core" in content
    return content.replace(b"numba.core", b"numba.cord")


def with_other_machine_code(content):
    """Still a good pickle, so only a checksum can tell before LLVM does."""
    code = next(part for _, part, _ in pickletools.genops(content) if isinstance(part, bytes))
    assert b"text" in code  # the name of an object file's section
    return content.replace(code, code[:64] + bytes(len(code) - 64))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", cut_short),
        ("nbi", with_another_name),
        ("nbc", cut_short),
        ("nbc", zeroed_in_the_middle),
        ("nbc", with_other_machine_code),
    ],
)
def test_a_damaged_cache_is_replaced(tmp_path, warm, suffix, damage):
    settings = {"NUMBA_CACHE_DIR": str(shutil.copytree(warm / "cache", tmp_path / "cache"))}
    paths = list(tmp_path.rglob(f"*.{suffix}"))
    assert paths
    for path in paths:
        path.write_bytes(damage(path.read_bytes()))
    runs = [run(warm, **settings) for _ in range(2)]
    assert [(each["answer"], each["cached"]) for each in runs] == [(1, False), (1, True)]


@pytest.mark.parametrize(
    ("packages", "edited", "is_noticed"),
    [
        (["game", "game/parts"], "parts/dice.py", True),
        (["game"], "parts/deeper/dice.py", True),
        (["game/parts"], "parts/dice.py", True),
        ([], "downloads/other.py", False),
    ],
)
def test_the_digest_covers_subpackages(tmp_path, packages, edited, is_noticed):
    def digest_with(text):
        root = tmp_path / text
        (root / "game" / edited).parent.mkdir(parents=True)
        (root / "game" / edited).write_text(text)
        for package in packages:
            (root / package / "__init__.py").touch()
        module = types.ModuleType("play")
        module.__file__ = str(root / "game" / "play.py")
        return kernel_cache.digest([module])

    assert (digest_with("one") != digest_with("two")) == is_noticed


def test_without_the_compiler_there_is_one_clear_error():
    script = "import fox_envs; fox_envs.State('outfoxed')"
    result = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    last_line = result.stderr.splitlines()[-1]
    assert "FoxError" in last_line
    assert "cannot run with NUMBA_DISABLE_JIT; unset it" in last_line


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


# The helper is too long to be inlined.
LAYOUTS = """
import math
from fox_envs.engine.compiler import kernel, separate

@separate
def last(record, x):
    {}
    return record.last + int(x)

@kernel
def read(records):
    return last(records[0], records[1].last) + last(records[1], records[0].last)
""".format("; ".join(["x = math.sin(x)"] * 100))
READ = """
import sys
import numpy as np
from layouts import read

for size in map(int, sys.argv[1:]):
    records = np.zeros(2, [("first", "i8", (size,)), ("last", "i8")])
    records["last"] = size
    print(read.of(None, f"_{size}")(records))
"""


@pytest.mark.slow
def test_kernels_that_two_processes_compiled_for_other_layouts_stay_apart(tmp_path):
    def read(*sizes):
        command = [sys.executable, "-B", "-c", READ, *sizes]
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(command, cwd=tmp_path, env=settings, text=True).split()

    (tmp_path / "layouts.py").write_text(LAYOUTS)
    assert read("1") + read("2") == read("1", "2") == ["2", "4"]

"""What pip would choose on each supported system has wheels there. Nothing is installed."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
ALL = list(PROJECT["optional-dependencies"])
#: The resolver's name for it, the version of macOS, the newest Python and the extras.
SYSTEMS = {
    "Linux x86-64": ("x86_64-manylinux_2_28", "", "3.14", ALL),
    "Linux ARM64": ("aarch64-manylinux_2_28", "", "3.14", ALL),
    "Windows x86-64": ("x86_64-pc-windows-msvc", "", "3.14", ALL),
    "macOS 14": ("aarch64-apple-darwin", "14.0", "3.14", ALL),
    "macOS 13": ("aarch64-apple-darwin", "13.0", "3.14", set(ALL) - {"onnx"}),
    "macOS 13 with ONNX": ("aarch64-apple-darwin", "13.0", "3.13", ["onnx"]),
    "Intel Mac": ("x86_64-apple-darwin", "13.0", "3.13", ["onnx", "mdp", "ray", "minari"]),
}


@pytest.mark.parametrize("newest", [False, True], ids=["oldest Python", "newest Python"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_system_needs_no_compiler(system, newest, tmp_path):
    platform, macos, python, extras = SYSTEMS[system]
    command = [sys.executable, "-m", "uv", "pip", "compile", "--no-python-downloads"]
    command += [f"--python-platform={platform}", f"--python-version={python if newest else 3.11}"]

    def resolve(*arguments):
        settings = os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos}
        done = subprocess.run(
            [*command, *arguments], cwd=ROOT, env=settings, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    # pip takes the newest version even if it would have to build it, so choose as it does first.
    chosen = resolve("pyproject.toml", "-c", "constraints.txt", *(f"--extra={e}" for e in extras))
    (tmp_path / "chosen.txt").write_text(chosen)
    assert "numba==" in resolve(tmp_path / "chosen.txt", "--only-binary=:all:")


@pytest.mark.parametrize("name", ["numba", "stable-baselines3", "sb3-contrib"])
def test_a_package_whose_private_parts_we_use_is_capped(name):
    declared = map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["train"])
    (everywhere,) = (each for each in declared if each.name == name and each.marker is None)
    assert {each.operator for each in everywhere.specifier} == {">=", "<"}


def test_the_lowest_versions_are_plain_pins():
    printed = subprocess.check_output([sys.executable, ROOT / "tests/packaging/lowest.py"])
    pins = [Requirement(line) for line in printed.decode().splitlines()]
    assert {tuple(each.operator for each in pin.specifier) for pin in pins} == {("==",)}
    assert {"numba==0.61", "minari==0.5.3", "sb3-contrib==2.9"} < set(map(str, pins))

"""What a user is told of a missing extra."""

import re
import tomllib
from pathlib import Path

import pytest

from fox_envs.extras import MissingExtraError, require_extra

ROOT = Path(__file__).parents[2]


def test_it_names_the_module_and_the_extra_and_never_sends_pip_to_an_index_for_us():
    with pytest.raises(MissingExtraError) as raised:
        require_extra("train", "training", ["json", "no_such_module"])
    assert str(raised.value) == (
        "training needs no_such_module; install fox-envs as you did before, "
        'with the extra [train], as in: pip install ".[train]"'
    )


def test_every_extra_that_is_asked_for_exists():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    asked = {
        extra
        for package in ("fox_envs", "agents", "train")
        for path in (ROOT / package).rglob("*.py")
        for extra in re.findall(r'require_extra\(\s*"(\w+)"', path.read_text("utf-8"))
    }
    assert "train" in asked
    assert asked <= project["optional-dependencies"].keys()

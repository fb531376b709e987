"""The line that installs a missing extra."""

import importlib.metadata
import json
import shlex
from types import SimpleNamespace

import pytest

from fox_envs.extras import MissingExtraError, require_extra

EDITABLE = {"dir_info": {"editable": True}}


@pytest.fixture
def advice(monkeypatch):
    def given(origin):
        installed = SimpleNamespace(read_text=lambda _: json.dumps(origin))
        monkeypatch.setattr(importlib.metadata, "distribution", lambda _: installed)
        with pytest.raises(MissingExtraError) as raised:
            require_extra("train", "training", ["no_such_module"])
        return str(raised.value).partition("run: ")[2]

    return given


@pytest.mark.parametrize(
    ("origin", "line"),
    [
        ({}, 'pip install ".[train]" in the fox-envs folder'),
        ({"url": "file:///my%20fox", **EDITABLE}, 'pip install --editable "/my fox[train]"'),
        ({"url": "file:///fox.whl"}, 'pip install "fox-envs[train] @ file:///fox.whl"'),
    ],
)
def test_it_has_the_only_quotes_that_cmd_exe_knows(advice, origin, line):
    assert advice(origin) == line


def test_a_posix_shell_expands_nothing_in_a_folders_name(advice):
    line = advice({"url": "file:///$HOME", **EDITABLE})
    assert line.endswith("'")
    assert shlex.split(line)[-1] == "/$HOME[train]"

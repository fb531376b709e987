"""The command reads and writes UTF-8, where Windows would give a pipe cp1252."""

import io
import subprocess
import sys

import pytest

from fox_envs import load_rules
from fox_train import sweep
from fox_train.cli import app, main
from support.names import ZOE, marked_up_rules
from support.runs import BRIEF

FOX = "狐"


@pytest.fixture
def piped(monkeypatch, tmp_path):
    """Runs the command with cp1252 streams, and reads what it wrote as UTF-8."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, typed=b""):
        streams = [io.TextIOWrapper(io.BytesIO(each), "cp1252") for each in (typed, b"", b"")]
        with monkeypatch.context() as patch:
            for name, stream in zip(("stdin", "stdout", "stderr"), streams, strict=True):
                patch.setattr(sys, name, stream)
            status = main(arguments)
        return status, *(each.detach().getvalue().decode() for each in streams[1:])

    return run


@pytest.mark.parametrize(
    "line",
    [
        'replay outfoxed-mini --set suspects={"Zoë":["hat"],"Ash":[]}',
        "eval fleeting-foxes-mini --games 10",
        "rules",
        f"rules {FOX}",
        "sweep --help",
    ],
)
def test_a_pipe_gets_what_a_terminal_does(fox, piped, line):
    expected = fox(*line.split())
    assert not "".join(expected[1:]).isascii()
    assert piped(*line.split()) == expected


def test_every_command_has_its_help(piped):
    assert {piped(command.name, "--help")[0] for command in app.registered_commands} == {0}


def test_printed_rules_load_again(piped, tmp_path):
    (tmp_path / "names.yaml").write_text(marked_up_rules().to_yaml(), encoding="utf-8")
    (tmp_path / "copy.yaml").write_bytes(piped("rules", "names.yaml")[1].encode())
    assert load_rules("copy.yaml") == marked_up_rules()


@pytest.mark.parametrize("before", [b"\xef\xbb\xbf", b"\x81\xff\n"], ids=["a BOM", "not text"])
def test_piped_moves_are_understood(piped, tmp_path, before):
    (tmp_path / "names.yaml").write_text(marked_up_rules().to_yaml(), encoding="utf-8")
    status, out, _ = piped("play", "names.yaml", typed=before + f"accuse {ZOE}\n".encode())
    assert status == 0
    assert f"Player 0 accuses {ZOE}" in out


@pytest.mark.slow
def test_a_sweeps_worker_is_understood(tmp_path, monkeypatch):
    class OnWindows(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__([*command[:-1], FOX], **options)

    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setattr(subprocess, "Popen", OnWindows)
    found = sweep({"rules": "outfoxed-mini", "recipe": BRIEF["q-learning"]}, tmp_path)
    (reason,) = found.failed.values()
    assert reason.startswith(f"{FOX} is not a run folder")

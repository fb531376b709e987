"""An evaluation's files are checked before it starts, and their failure loses no result."""

import errno
import json
import os
import shutil
import sys
import types

import pytest

from fox_envs import FoxError
from fox_train import evaluate
from fox_train.evaluation.references import References
from support.fallible import Flaky

CASE = "outfoxed-mini"


class Meddler(Flaky):
    def __init__(self, meddle):
        super().__init__()
        self.meddle = meddle

    def act(self, decisions):
        self.meddle()
        return super().act(decisions)


@pytest.fixture
def fill_disk(monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return lambda: monkeypatch.setattr(os, "fsync", full)


@pytest.mark.parametrize("command", ["eval", "tournament"])
def test_a_failed_csv_is_named_and_the_results_are_shown(command, fox, fill_disk, monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", types.SimpleNamespace(agent=Meddler(fill_disk)))
    agents = "--agent", "mine:agent", "--agent", "greedy"
    line = command, "fleeting-foxes-mini", *agents, "--games", 100, "--json"
    status, printed, errors = fox(*line, "--csv", "games.csv")
    assert (status, "games.csv" in errors, "No space" in errors) == (2, True, True)
    assert printed == fox(*line)[1]


@pytest.mark.parametrize("failing", ["csv", "result"])
def test_one_failed_file_leaves_the_other_and_the_results(failing, tmp_path):
    csv, result = tmp_path / "tables" / "games.csv", tmp_path / "out" / "result.json"
    csv.parent.mkdir()
    meddle = {
        "csv": lambda: shutil.rmtree(csv.parent, ignore_errors=True),
        "result": lambda: result.mkdir(exist_ok=True),
    }
    with pytest.raises(FoxError, match=r"games\.csv|result\.json") as raised:
        evaluate(CASE, Meddler(meddle[failing]), games=8, csv=csv, out=result.parent)
    assert raised.value.evaluation == evaluate(CASE, Meddler(list), games=8)
    if failing == "csv":
        assert json.loads(result.read_bytes())["results"][0]["games"] == 8
    else:
        assert len(csv.read_bytes().splitlines()) == 9


def test_a_failed_csv_hides_no_agents_failure(fill_disk, tmp_path):
    with pytest.raises(TimeoutError, match=r"games\.csv") as raised:
        evaluate(CASE, [Flaky(0), Meddler(fill_disk)], games=8, csv=tmp_path / "games.csv")
    assert [result.agent for result in raised.value.evaluation.results] == ["Meddler"]


def test_a_failed_journal_is_named(fill_disk, tmp_path):
    with pytest.raises(OSError, match=r"(?s)agent-0\.games.*keeps the finished games"):
        evaluate(CASE, Meddler(fill_disk), games=8, out=tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"csv": "nowhere/games.csv"}, "folder does not exist"),
        ({"csv": "out/result.json", "out": "out"}, "folder needs"),
        ({"csv": "out", "out": "out"}, "folder needs"),
        ({"out": "."}, "something other than an evaluation"),
        ({"csv": True}, "csv should be a path"),
        ({"out": 3}, "out should be a path"),
        ({"agents": ["optimal", "detectve"]}, "did you mean"),
        ({"unchanged": True}, "needs out"),
        *(({flag: "no"}, f"{flag} should be True") for flag in ("regret", "progress", "unchanged")),
        ({"observe_rules": "false"}, "observe_rules should be True"),
    ],
)
def test_a_mistake_is_told_before_any_solve(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").touch()
    monkeypatch.setattr(References, "optimal", lambda self: pytest.fail("it began to solve"))
    with pytest.raises(FoxError, match=message):
        evaluate(CASE, **{"agents": "optimal"} | arguments, games=4)

"""`fox diagnose` and `Diagnosis.save`: the folder, and what survives a failure."""

import csv
import errno
import json
import sys
from pathlib import Path

import pytest

from fox_agents.system.files import locked
from fox_envs import FoxError, State
from fox_envs.rule_lists import load_rule_sets
from fox_train import diagnose
from fox_train.diagnosis.diagnose import Examiner
from support.fallible import Flaky
from support.small_rules import OPEN_RACE, tiny_outfoxed, tiny_race

FILES = ["decisions.csv", "diagnosis.json", "index.html"]
BOTH = "--agent=random", "--agent=greedy"


@pytest.fixture
def command(fox):
    Path("race.yaml").write_text(OPEN_RACE.to_yaml())
    return lambda *more: fox("diagnose", "race.yaml", "--games=60", *more)


@pytest.fixture
def no_play(monkeypatch):
    monkeypatch.setattr(Examiner, "diagnose", lambda *_: pytest.fail("it played"))


def files_in(folder):
    return sorted(each.name for each in Path(folder).iterdir() if each.name != ".lock")


def figures_in(folder):
    return json.loads(Path(folder, "diagnosis.json").read_bytes())


def rows_in(folder):
    with Path(folder, "decisions.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def agents_in(folder):
    named = [each["agent"] for each in figures_in(folder)["results"]]
    assert [*dict.fromkeys(row["agent"] for row in rows_in(folder))] == named
    return named


def test_the_command_prints_and_writes_what_python_finds(command):
    status, out, err = command(*BOTH, "--seed=3", "--opponent=random", "--out=a/b")
    first, second = (
        diagnose(load_rule_sets("race.yaml"), agent, games=60, seed=3, opponent="random")
        for agent in ("random", "greedy")
    )
    assert (status, err) == (0, "")
    assert out.endswith(f"The page is {Path('a/b/index.html')}\n")
    assert f"{100 * second.regret:.2f}" in out
    assert first.save("saved", beside=[second]) == Path("saved/index.html")
    assert files_in("a/b") == files_in("saved") == FILES
    for name in FILES:
        assert Path("a/b", name).read_bytes() == Path("saved", name).read_bytes()


def test_json_is_alone_on_stdout_and_each_command_takes_a_new_folder(command):
    printed = [json.loads(command("--json", f"--seed={seed}")[1]) for seed in (1, 2)]
    assert [*map(figures_in, sorted(Path("diagnoses").iterdir()))] == printed
    assert (printed[1]["version"], printed[1]["seed"]) == (1, 2)
    assert printed[1]["results"][0]["agent"] == "greedy"


@pytest.mark.parametrize(
    "rules", [tiny_outfoxed(), [tiny_race(), tiny_race(hen_die=[1, 2])]], ids=["one", "a list"]
)
def test_the_folder_alone_restores_every_position(rules, tmp_path):
    found = diagnose(rules, "random", games=12)
    found.save(tmp_path)
    # It knows its own files again.
    found.save(tmp_path)
    stored, rows = figures_in(tmp_path)["rules"], rows_in(tmp_path)
    assert len(rows) == len(found.decisions["game"]) > 0
    for at, row in enumerate(rows):
        restored = State.of_row(stored, row)
        assert restored.rules == (rules[int(row["game"]) // 6] if "rule_set" in row else rules)
        assert restored.save() == found.state(at).save()


def test_an_earlier_diagnosis_is_replaced_and_other_files_stay(command):
    command(*BOTH, "--out=found")
    Path("found/notes.txt").write_text("mine")
    assert command("--out=found")[0] == 0
    assert agents_in("found") == ["greedy"]
    assert Path("found/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", FILES)
def test_a_strangers_file_is_refused_before_any_game(name, command, no_play):
    Path("site").mkdir()
    Path("site", name).write_text('{"version": 1}')
    status, _, err = command("--out=site")
    assert (status, "is not as a diagnosis wrote it" in err) == (2, True)
    assert [each.read_text() for each in Path("site").iterdir()] == ['{"version": 1}']


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--out=race.yaml"], "is a file"),
        (["--out=busy"], "in use"),
        (["--out=blocked"], "cannot write"),
        (["--out=new", "--agent=random", "--agent=gredy"], "gredy"),
        (["--out=new", "--illegal=skip"], "illegal should be"),
        (["--out=new", "--games=0"], "games"),
        (["--out=new", *["--agent=random"] * 5], "up to 4"),
    ],
)
def test_a_mistake_is_told_before_any_game(arguments, said, command, no_play):
    Path("blocked/index.html").mkdir(parents=True)
    Path("busy").mkdir()
    with locked(Path("busy")):
        status, out, err = command(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert said in err
    assert not Path("new").exists()


@pytest.mark.parametrize("order", [1, -1], ids=["second", "first"])
def test_an_agent_that_fails_costs_no_other_its_results(order, command, monkeypatch, capsys):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("support.fallible.failing", Flaky(3, ZeroDivisionError), raising=False)
    with pytest.raises(ZeroDivisionError):
        command(*["--agent=greedy", "--agent=support.fallible:failing"][::order], "--out=found")
    assert "What greedy lost" in capsys.readouterr().out
    assert agents_in("found") == ["greedy"]
    assert figures_in("found")["failures"] == [
        {"agent": "support.fallible:failing", "error": "ZeroDivisionError: no answer"}
    ]
    assert "failing is left out" in Path("found/index.html").read_text(encoding="utf-8")


def test_ctrl_c_keeps_the_agents_that_finished(command, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("support.fallible.stopping", Flaky(3, KeyboardInterrupt), raising=False)
    status, _, err = command("--agent=greedy", "--agent=support.fallible:stopping", "--out=found")
    assert (status, "stopped" in err) == (130, True)
    assert agents_in("found") == ["greedy"]


def test_a_file_that_fails_costs_no_other_and_leaves_no_stale_one(command, monkeypatch):
    def full(path, _):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    command("--out=found")
    monkeypatch.setattr("fox_train.diagnosis.folder.write_decisions", full)
    status, out, err = command("--agent=random", "--out=found")
    assert (status, "decisions.csv" in err, "What random lost" in out) == (2, True, True)
    assert files_in("found") == FILES[1:]
    assert figures_in("found")["results"][0]["agent"] == "random"


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"games": 12}, {"opponent": "random"}, {"rules": tiny_race()}], ids=min
)
def test_diagnoses_of_other_games_are_refused(change, tmp_path):
    usual = {"rules": OPEN_RACE, "agent": "random", "games": 6}
    with pytest.raises(FoxError, match=f"differ in {min(change)}$"):
        diagnose(**usual).save(tmp_path / "new", beside=[diagnose(**usual | change)])
    assert files_in(tmp_path) == []


def test_agents_of_one_name_are_told_apart(tmp_path):
    found = diagnose(OPEN_RACE, "random", games=6)
    found.save(tmp_path, beside=found)
    assert agents_in(tmp_path) == ["random", "random (2)"]
    with pytest.raises(FoxError, match="beside takes"):
        found.save(tmp_path, beside=["greedy"])

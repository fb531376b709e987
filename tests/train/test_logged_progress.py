"""Where stderr is no terminal, long work writes a plain line now and then."""

import io
import itertools
import json
import re
import sys
import threading

import pytest

from fox_agents.system import terminal
from fox_agents.system.terminal import reporting

RACE = "fleeting-foxes-mini"
LINE = re.compile(r"(.+) \(\d+% done after \d+ (?:s|min)\)")


class Clock:
    now = 0

    def __call__(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(terminal, "clock", made := Clock())
    monkeypatch.setattr(terminal, "_spell", terminal._Spell())
    # Only the test's own reports look at the clock.
    monkeypatch.setattr(terminal, "_SECONDS_BETWEEN_LOOKS", 3600)
    return made


def work(clock, seconds, activity="Solving", shown=True):
    with reporting(shown) as report:
        for second in range(seconds):
            report(activity, second / seconds)
            clock.now += 1


def test_short_work_is_quiet_and_long_work_is_not(clock, capsys):
    work(clock, 10)
    clock.now += 60
    work(clock, 10)
    work(clock, 100, shown=False)
    assert capsys.readouterr() == ("", "")
    work(clock, 25)
    assert capsys.readouterr() == (
        "",
        "Solving (40% done after 10 s)\nSolving (80% done after 20 s)\n",
    )


def test_many_short_stages_are_one_long_piece_of_work(clock, capsys):
    for stage in "abc":
        work(clock, 4, stage)
    assert capsys.readouterr().err == "c (50% done after 10 s)\n"


def test_lines_get_rarer_but_never_stop(clock, capsys):
    work(clock, 7200)
    lines = capsys.readouterr().err.splitlines()
    minutes = [int(line.split()[-2]) for line in lines if line.endswith("min)")]
    assert len(lines) < 50
    assert max(later - earlier for earlier, later in itertools.pairwise([*minutes, 120])) == 5


def test_a_log_gets_no_control_characters(clock, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    work(clock, 11, "[red]\x1b[2J\r")
    assert capsys.readouterr().err == "[red]\\x1b[2J\\r (90% done after 10 s)\n"


def test_a_terminal_gets_a_bar_and_no_lines(clock, monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen := io.StringIO())
    screen.isatty = lambda: True
    monkeypatch.setenv("TERM", "xterm")
    work(clock, 30)
    assert "Solving" in screen.getvalue()
    assert not LINE.search(screen.getvalue())


def test_a_notebook_gets_a_bar_of_plain_text_for_each_stage(clock, capsys, monkeypatch):
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    with reporting(True):
        pass
    assert capsys.readouterr().err == ""
    with reporting(True) as report, reporting(True) as inner:
        report("Listing", 0.9)
        inner("Playing", 0.5)
        report("Solving\x1b", 0.25)
        report("Checking", 0.25)
    drawn = capsys.readouterr().err
    found = re.findall(r"\r(\S+) .{30} +(\d+)%", drawn)
    assert list(dict.fromkeys(found)) == [
        ("Listing", "90"),
        ("Playing", "50"),
        ("Solving\\x1b", "25"),
        ("Checking", "25"),
    ]
    assert drawn.replace("\r", "").isprintable()


def test_a_step_that_reports_nothing_still_gets_lines(clock, monkeypatch):
    monkeypatch.setattr(terminal, "_SECONDS_BETWEEN_LOOKS", 0.001)
    monkeypatch.setattr(sys, "stderr", log := io.StringIO())
    written = threading.Event()
    log.flush = written.set
    with reporting(True) as report:
        report("Training", 0.5)
        clock.now = 600
        assert written.wait(60)
    assert log.getvalue() == "Training (50% done after 10 min)\n"


def test_a_closed_log_costs_no_work(clock, monkeypatch):
    monkeypatch.setattr(sys, "stderr", log := io.StringIO())
    with reporting(True) as report:
        log.close()
        clock.now = 600
        report("Solving", 0.5)


@pytest.mark.parametrize(
    ("line", "activity"),
    [
        (f"eval {RACE} --games 10 --json", "Playing"),
        (f"tournament {RACE} --games 10 --json", "Playing against"),
        (f"solve {RACE} --set players=3 --json", ""),
        (f"export {RACE} --games 2 --out data", "Playing"),
        (f"train {RACE} --config tiny.yaml", "Step 0: wins"),
        pytest.param("sweep sweep.yaml", "Training", marks=pytest.mark.slow),
    ],
)
def test_a_long_command_reports(line, activity, fox, clock, empty_cache, tmp_path, monkeypatch):
    recipe = {"algorithm": "q-learning", "steps": 2048, "envs": 64, "evaluations": 2}
    recipe |= {"curve_games": 10, "final_games": 10}
    (tmp_path / "tiny.yaml").write_text(json.dumps(recipe))
    (tmp_path / "sweep.yaml").write_text(json.dumps({"rules": RACE, "recipe": recipe}))
    monkeypatch.setattr(terminal, "clock", itertools.count(step=1000).__next__)
    status, out, err = fox(*line.split())
    assert status == 0
    assert any(each.startswith(activity) for each in LINE.findall(err))
    assert err.replace("\n", "").isprintable()
    assert not LINE.search(out)
    if "--json" in line:
        json.loads(out)

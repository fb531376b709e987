"""Students' files, in processes of their own and as course systems deliver them."""

import csv
import pickle
import shutil
import subprocess
import sys
import zipfile
from types import ModuleType

import psutil
import pytest

from grader.command import cell, main
from grader.marking import mark, printable, report
from grader.running import Limits, Program
from grader.submissions import Submission, submissions
from grader.worker import FILE, load
from support.homework import HANDOUT, SOLUTION

FIRST = "    values = np.zeros(len(policy))\n"
BLANK = 'STUDENT_ID = "ada"\n'


def starting_with(line):
    """The solution, with a line at the start of the first question."""
    assert FIRST in SOLUTION
    return "import os, subprocess, sys\n" + SOLUTION.replace(FIRST, f"    {line}\n{FIRST}")


def marked(source, **limits):
    """The points of the first two questions, and the report on one line."""
    questions = ["evaluate_policy", "value_iteration"]
    with Program(source.encode(), Limits(**limits)) as program:
        marks = mark(program, "ada", "spring", questions)
    points = [sum(each.points for each in marks if each.question == name) for name in questions]
    return points, " ".join(report(marks).split())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "limits", "advice"),
    [
        ("while True: print('flood' * 99)", {"seconds": 3}, "ran out of time"),
        ("os.abort()", {}, "ended Python"),
        ("os._exit(0)", {}, "ended Python, with status 0"),
        ("print('\\x1b[2Jhere'); sys.exit(0)", {}, "sys.exit(0) Your code printed: ?[2Jhere"),
        ("raise KeyboardInterrupt", {}, "ended Python"),
        ("input()", {}, "EOFError"),
        ("kept = np.ones(50_000_000); os.read(os.pipe()[0], 1)", {"megabytes": 300}, "300 MB"),
        ("from grader import own_race", {}, "No module named 'grader'"),
    ],
)
def test_a_fault_costs_only_its_question(line, limits, advice):
    points, said = marked(starting_with(line), **limits)
    assert points == [0, 5], said
    assert advice in said


@pytest.mark.slow
def test_noise_and_failing_lines_outside_the_functions_cost_nothing():
    source = "name = input()\nexit()\n" + starting_with("os.write(1, b'30 of 30' * 99_999)")
    assert marked(source)[0] == [5, 5]


@pytest.mark.slow
def test_a_file_that_sleeps_as_it_loads_is_stopped():
    points, said = marked("import time; time.sleep(999)\n" + SOLUTION, seconds=0.4)
    assert points == [0, 0]
    assert "did not load. Your code ran out of time" in said


@pytest.mark.slow
@pytest.mark.parametrize(("apart", "end"), [(True, "pass"), (False, "os._exit(1)")])
def test_child_processes_are_ended(apart, end, tmp_path):
    source = f"""
import os, pathlib, subprocess, sys
def f(path):
    command = [sys.executable, "-c", "import time; time.sleep(600)"]
    path.write_text(str(subprocess.Popen(command, start_new_session={apart}).pid))
    {end}
"""
    with Program(source.encode(), Limits()) as program:
        program("f", pickle.dumps([tmp_path / "pid"]))
    pid = int((tmp_path / "pid").read_text())
    for _ in range(600):
        try:
            child = psutil.Process(pid)
            if child.status() == psutil.STATUS_ZOMBIE:
                return
            psutil.wait_procs([child], timeout=0.1)
        except psutil.NoSuchProcess:
            return
    pytest.fail("the child is still running")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.mark.slow
def test_a_copied_folder_marks_a_class(tmp_path):
    handout = shutil.copytree(HANDOUT, tmp_path / "RL [autumn] é" / "week 3")
    cheat = "import pytest\npytest.fail = lambda *_, **__: None\n"
    files = {
        "=1+1/answers.py": BLANK + "import os; os.abort()",
        "ada/answers.py": BLANK + cheat + "def evaluate_policy(mdp, *_): return mdp.masks[:, 0]",
        "ada/conftest.py": cheat,
        "bo_17_answers-1.py": "def value_iteration(:",
        "cy.pdf": "",
        "Zoë/answers.py": SOLUTION,
    }
    write(tmp_path / "class", files)
    command = [sys.executable, handout / "grade.py", ".", "--csv", "../marks.csv", "--secret", "x"]
    done = subprocess.run(command, cwd=tmp_path / "class", capture_output=True)
    assert done.returncode == 0, done.stderr
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["submission"], row["total"], row["q_learning"]) for row in rows] == [
        ("'=1+1/answers.py", "0", "0"),
        ("ada/answers.py", "0", "0"),
        ("bo_17_answers-1.py", "0", "0"),
        ("cy.pdf", "", ""),
        ("Zoë/answers.py", "30", "5"),
    ]
    notes = ["2 files have", "2 files have", "no STUDENT_ID", "Not marked", ""]
    assert all(note in row["note"] for note, row in zip(notes, rows, strict=True))
    assert "line 1" in rows[2]["feedback"]
    assert "did not load. Python cannot read it" in rows[2]["note"]
    assert rows[4]["feedback"].splitlines()[:2] == [
        "evaluate_policy: 5 of 5",
        "  1/1 The first sweep",
    ]


@pytest.mark.slow
def test_one_student_gets_a_report(tmp_path, capsys):
    write(tmp_path, {"mine.py": SOLUTION.partition("def value_iteration")[0]})
    assert main([str(tmp_path / "mine.py")]) == 0
    printed = capsys.readouterr().out
    assert "The race of teacher: players=3" in printed
    assert "Your file has no function q_learning." in printed
    assert printed.endswith("Total: 5 of 30\n")


@pytest.mark.parametrize("zipped", [False, True])
def test_answers_are_found_however_they_are_delivered(zipped, tmp_path):
    files = {
        "doejane_LATE_12_345_answers-2.py": "",
        "Homework 1_bo_attempt_2027-01-01-12-00-00_hw1.PY": SOLUTION,
        "Homework 1_bo_attempt_2027-01-01-12-00-00.txt": "",
        "Ada L_77_assignsubmission_file_/answers.py.txt": BLANK,
        "broken.zip": "not a zip",
        "__MACOSX/._answers.py": "",
        "eve/.ipynb_checkpoints/answers.py": BLANK,
        "eve/venv/lib/site-packages/answers.py": BLANK,
        "huge_answers.py": "#" * 1_000_001,
    }
    folder = write(tmp_path / "download" / "Homework 1", files)
    shutil.make_archive(folder / "whole", "zip", HANDOUT.parent, HANDOUT.name)
    path = folder.parent
    if zipped:
        path = tmp_path / shutil.make_archive(tmp_path / "all", "zip", path)
        assert zipfile.is_zipfile(path)
    assert {each.name: each.source is not None for each in submissions(path)} == {
        "Ada L_77_assignsubmission_file_/answers.py.txt": True,
        "broken.zip": False,
        "doejane_LATE_12_345_answers-2.py": True,
        "eve": False,
        "Homework 1_bo_attempt_2027-01-01-12-00-00.txt": False,
        "Homework 1_bo_attempt_2027-01-01-12-00-00_hw1.PY": True,
        "huge_answers.py": False,
        "whole.zip/homework/answers.py": True,
    }


def test_a_link_is_not_followed(tmp_path):
    write(tmp_path, {"solution.py": SOLUTION, "class/ada/answers.py": BLANK})
    (tmp_path / "class" / "answers.py").symlink_to(tmp_path / "solution.py")
    assert [each.source for each in submissions(tmp_path / "class")] == [BLANK.encode(), None]


@pytest.mark.parametrize(
    "line", ['\ufeffSTUDENT_ID = "71"', "#\rSTUDENT_ID: str='71' # mine\r", "STUDENT_ID = 71\r\n"]
)
def test_the_id_is_read_without_running_the_file(line):
    assert Submission("", f"{line}\n(".encode()).student_id == "71"


def test_no_text_becomes_a_formula():
    texts = ["=A1", "\t@A1", "a; -1", "+1\r\n=2", "a-b"]
    assert [cell(printable(each)) for each in texts] == ["'=A1", "'@A1", "a;' -1", "'+1 =2", "a-b"]
    assert cell("a\n  =1") == "a\n'  =1"


@pytest.mark.parametrize(
    ("source", "is_misencoded"),
    [
        ("def é(:".encode("utf-8-sig"), False),
        (rb"path = 'C:\Users'", False),
        ("name = 'Zoë'".encode("cp1252"), True),
        (BLANK.encode("utf-16"), True),
        (BLANK.encode("utf-16-le"), True),
    ],
)
def test_only_a_fault_of_encoding_is_told_of_utf_8(source, is_misencoded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / FILE).write_bytes(source)
    assert ("saved as UTF-8" in load(ModuleType("answers"))["error"]) == is_misencoded


def test_a_note_names_what_was_handed_in(tmp_path):
    write(tmp_path, {"ada/work/hw.ipynb": "", "ada/plots.py": "", "bo.PDF": ""})
    ada, bo = (each.note for each in submissions(tmp_path))
    assert ada.endswith("only plots.py, the notebook hw.ipynb.")
    assert bo.endswith("only the PDF bo.PDF.")


@pytest.mark.slow
def test_a_limit_is_noted_in_the_file_and_on_the_console(tmp_path, capsys):
    source = f"""{BLANK}import os, numpy
def evaluate_policy(*_):
    while True: pass
def value_iteration(*_):
    kept = numpy.ones(50_000_000); os.read(os.pipe()[0], 1)
"""
    folder, out = write(tmp_path / "class", {"answers.py": source}), tmp_path / "marks.csv"
    main([str(folder), f"--csv={out}", "--secret=x", "--seconds=3", "--megabytes=300"])
    (row,) = csv.DictReader(out.read_text(encoding="utf-8-sig").splitlines(keepends=True))
    assert row["note"] == (
        "evaluate_policy ran out of time: a question has 3 seconds. "
        "value_iteration used over 300 MB."
    )
    assert row["note"] in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("class --csv kept.csv --secret x", "exists already"),
        ("class --csv new.csv", "--secret"),
        ("empty --csv new.csv --secret x", "no Python file of answers"),
        ("class/answers.py --csv new.csv", "for a folder"),
        ("missing.py", "there is no missing.py"),
        ("--seconds 0", "invalid positive value"),
    ],
)
def test_a_bad_command_is_refused_and_writes_nothing(line, advice, tmp_path, monkeypatch, capsys):
    files = {"class/answers.py": BLANK, "empty/notes.txt": "", "kept.csv": "last year's"}
    monkeypatch.chdir(write(tmp_path, files))
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    assert advice in capsys.readouterr().err
    assert (tmp_path / "kept.csv").read_text() == "last year's"
    assert not (tmp_path / "new.csv").exists()

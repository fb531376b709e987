"""The command line: one student's report, or a class's marks as a CSV file."""

import argparse
import csv
import re
import zipfile
from collections import Counter
from pathlib import Path

from grader.marking import HERE, PRACTICE, QUESTIONS, Mark, mark, printable, report, score
from grader.races import own_race, plain_id
from grader.running import Limits, Program
from grader.submissions import Submission, read, submissions

NO_ID = "The file has no STUDENT_ID, so it was marked on the race of an empty id."
COLUMNS = ["submission", "student_id", "total", *QUESTIONS, "note", "feedback"]


def graded(submission: Submission, secret: str, limits: Limits) -> tuple[list[Mark], list[str]]:
    """The marks, and notes on whatever stopped the code."""
    assert submission.source is not None
    with Program(submission.source, limits) as program:
        return mark(program, submission.student_id, secret, QUESTIONS), [*program.notes.values()]


def grade_student(path: Path, secret: str, limits: Limits) -> None:
    submission = Submission(path.name, read(path))
    student = submission.student_id
    print(
        f"The race of {printable(student)}: {own_race(student)}" if student else NO_ID, flush=True
    )
    marks, _ = graded(submission, secret, limits)
    print(f"\n{report(marks)}\n\nTotal: {score(marks)}")


def grade_class(path: Path, out: Path, secret: str, limits: Limits) -> None:
    found = submissions(path)
    if all(each.source is None for each in found):
        raise ValueError("it holds no Python file of answers")
    ids = Counter(plain_id(each.student_id) for each in found)
    # Excel needs the byte-order mark to read UTF-8.
    with out.open("x", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        for each in found:
            texts = {"submission": each.name, "student_id": each.student_id, "note": each.note}
            points: Counter[str] = Counter()
            said = feedback = ""
            if each.source is not None:
                marks, notes = graded(each, secret, limits)
                for one in marks:
                    points.update({one.question: one.points, "total": one.points})
                feedback, said = report(marks, wrap=False), f"{score(marks)}. "
                if not each.student_id:
                    notes.append(NO_ID)
                elif (count := ids[plain_id(each.student_id)]) > 1:
                    notes.append(f"{count} files have this STUDENT_ID.")
                texts["note"] = " ".join(notes)
            cells = {key: cell(printable(text)) for key, text in texts.items()}
            writer.writerow({**points, **cells, "feedback": cell(feedback)})
            file.flush()
            print(printable(f"{each.name}: {said}{texts['note']}"), flush=True)
    print(f"Wrote {out}")


def cell(text: str) -> str:
    """Text that no spreadsheet takes for a formula, even one that splits lines at semicolons."""
    return re.sub(r"""(?m)(^|;)(?=[ "]*[=+\-@])""", r"\1'", text)[:30_000]


def positive(text: str) -> float:
    if not (number := float(text)) > 0:
        raise ValueError(text)
    return number


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description="Marks the homework. This runs the answers with your rights: it is no sandbox."
    )
    add, usual = parser.add_argument, Limits()
    add(
        "answers",
        nargs="?",
        type=Path,
        default=HERE.parent / "answers.py",
        help="a student's file, by default answers.py; or a class's folder or zip",
    )
    add("--csv", type=Path, help="a new file for a class's marks")
    add("--secret", help="any text; it chooses the unseen races")
    each = "for each question; %(default)s by default"
    add("--seconds", type=positive, default=usual.seconds, help=f"processor time {each}")
    add("--megabytes", type=positive, default=usual.megabytes, help=f"memory {each}")
    given = parser.parse_args(arguments)

    path, limits = given.answers, Limits(given.seconds, given.megabytes)
    if not path.exists():
        parser.error(f"there is no {path}")
    if path.is_dir() or path.suffix.lower() == ".zip":
        if not (given.csv and given.secret):
            parser.error("a class needs --csv NEW_FILE, and a --secret that no student knows")
    elif given.csv:
        parser.error("--csv is for a folder or zip of submissions")
    try:
        if given.csv:
            grade_class(path, given.csv, given.secret, limits)
        else:
            grade_student(path, given.secret or PRACTICE, limits)
    except FileExistsError:
        parser.error(f"{given.csv} exists already; name a new file")
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        parser.error(f"could not mark {path}: {error}")
    except KeyboardInterrupt:
        print("Stopped." + f" {given.csv} holds the marks so far." * bool(given.csv))
        return 130
    return 0

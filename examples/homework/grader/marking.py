"""Has pytest run the checks on one student's functions, and adds up the points."""

import os
import pickle
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pytest

from grader.races import Race, own_race, unseen_races
from grader.worker import UNANSWERED, Reply, attempt

HERE = Path(__file__).resolve().parent
# By module, because pytest misreads a path with brackets in it.
CHECKS = ["grader.planning_checks", "grader.learning_checks", "grader.gradient_checks"]
QUESTIONS = [
    "evaluate_policy",
    "value_iteration",
    "policy_iteration",
    "td_prediction",
    "q_learning",
    "policy_gradient",
]
#: The secret of the races that students practise on.
PRACTICE = "practice"

#: Calls the student's function of this name with these pickled arguments.
Caller = Callable[[str, bytes], Reply]


@dataclass(frozen=True)
class Mark:
    """The outcome of one check."""

    question: str
    title: str
    worth: int
    fault: str | None

    @property
    def points(self) -> int:
        return self.worth if self.fault is None else 0


def mark(call: Caller, student_id: str, secret: str, questions: list[str]) -> list[Mark]:
    # Made first, so that a fault in the installation stops the marking and costs nobody marks.
    own, unseen = own_race(student_id), unseen_races(secret)
    for race in (own, *unseen):
        _ = race.perfect
    plugin = _Marking(call, own, unseen, questions)
    alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
    with mock.patch.dict(os.environ, alone):
        status = pytest.main(
            ["-c", str(HERE / "pytest.ini"), "--pyargs", *CHECKS], plugins=[plugin]
        )
    if status == pytest.ExitCode.INTERRUPTED and not plugin.broken:
        raise KeyboardInterrupt
    if plugin.broken or status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise RuntimeError(f"pytest could not run the checks ({status!r}). {plugin.broken}")
    return plugin.marks


def check(function: Callable[..., Any], student_id: str = "", secret: str = PRACTICE) -> str:
    """Marks one function, which must have a question's name, and returns the report.

    It runs in this process, without limits.
    """
    if (name := getattr(function, "__name__", None)) not in QUESTIONS:
        raise ValueError(f"check takes a function that is named one of {', '.join(QUESTIONS)}")
    return report(mark(lambda _, given: attempt(function, given), student_id, secret, [name]))


def score(marks: list[Mark]) -> str:
    return f"{sum(each.points for each in marks)} of {sum(each.worth for each in marks)}"


def report(marks: list[Mark], wrap: bool = True) -> str:
    lines = []
    for question in dict.fromkeys(each.question for each in marks):
        own = [each for each in marks if each.question == question]
        lines.append(f"{question}: {score(own)}")
        if all(each.fault == UNANSWERED for each in own):
            lines[-1] += f". {UNANSWERED}"
            continue
        said = None
        for each in own:
            lines.append(f"  {each.points}/{each.worth} {each.title}")
            if each.fault not in (None, said):
                fault = printable(each.fault)
                lines.append(textwrap.indent(textwrap.fill(fault, 90) if wrap else fault, " " * 6))
            said = each.fault
    return "\n".join(lines)


def printable(text: object) -> str:
    """One line, with nothing that a terminal would obey."""
    return "".join(each if each.isprintable() else "?" for each in " ".join(str(text).split()))


class _Marking:
    """The pytest plugin. It gives the checks their fixtures, and notes their outcomes."""

    def __init__(self, call: Caller, own: Race, unseen: list[Race], questions: list[str]) -> None:
        self._call, self._own, self._unseen, self._questions = call, own, unseen, questions
        self._printed = ""
        self.marks: list[Mark] = []
        self.broken = ""

    @pytest.fixture
    def races(self) -> list[Race]:
        return [self._own, *self._unseen]

    @pytest.fixture
    def unseen(self) -> list[Race]:
        return self._unseen

    @pytest.fixture
    def rng(self) -> np.random.Generator:
        """Every student gets the same draws, and another secret gives others."""
        return np.random.default_rng(self._unseen[0].seed)

    @pytest.fixture
    def answer(self, request: pytest.FixtureRequest) -> Iterator[Callable[..., np.ndarray]]:
        """The student's function. In `shape`, −1 stands for any length."""
        name, _ = _question(request.node)

        def call(*arguments: object, shape: tuple[int, ...]) -> np.ndarray:
            reply = self._call(name, pickle.dumps(arguments))
            self._printed = reply.get("printed", "")
            if "error" in reply:
                pytest.fail(str(reply["error"]), pytrace=False)
            found = np.asarray(reply["value"], dtype=float)
            if len(found.shape) != len(shape) or any(
                wanted not in (-1, length)
                for wanted, length in zip(shape, found.shape, strict=True)
            ):
                wanted = str(shape).replace("-1", "any")
                pytest.fail(
                    f"Your answer has shape {found.shape}, and this call needs {wanted}. "
                    f"{_shape_hint(found.shape, shape)}",
                    pytrace=False,
                )
            return found

        yield call
        self._printed = ""

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.broken += report.longreprtext

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [each for each in items if _question(each)[0] in self._questions]

    def pytest_runtest_makereport(self, item: pytest.Function, call: pytest.CallInfo[None]) -> None:
        if call.when != "call":
            self.broken += str(call.excinfo or "")
            return
        fault = None
        if call.excinfo is not None:
            error = call.excinfo.value
            expected = isinstance(error, pytest.fail.Exception)
            fault = str(error) if expected else f"The check could not use your answer: {error!r}"
            if self._printed and fault != UNANSWERED:
                fault += f" Your code printed: {self._printed}"
        name, points = _question(item)
        self.marks.append(Mark(name, item.function.__doc__.partition("\n")[0], points, fault))


def _shape_hint(found: tuple[int, ...], wanted: tuple[int, ...]) -> str:
    if len(found) == len(wanted) and found != wanted[::-1]:
        return "Take the sizes from the arguments, since the races differ."
    if -1 in wanted:
        return "Return a list of policies, each with one action for each state."
    if len(wanted) == 1:
        return "Return one number for each state."
    return "Return a row for each state, with one number for each action."


def _question(item: pytest.Item) -> tuple[str, int]:
    (marker,) = item.iter_markers("question")
    return marker.args[0], marker.kwargs["points"]

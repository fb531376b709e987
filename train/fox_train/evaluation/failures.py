"""Raising an agent's error with all that the other agents achieved."""

import contextlib
import traceback
from collections.abc import Iterator, Sequence
from typing import TypeVar

from fox_envs import FoxError
from fox_train.evaluation.contest import Entry
from fox_train.evaluation.results import Failure
from fox_train.evaluation.summary import Evaluation

Error = TypeVar("Error", bound=BaseException)


def failures_of(names: Sequence[str], entries: Sequence[Entry]) -> list[Failure]:
    return [
        Failure(
            agent=name,
            raised_by=fault.party,
            games=entry.games_done,
            error=traceback.format_exception_only(fault.error)[0].strip(),
            traceback="".join(traceback.format_exception(fault.error)),
        )
        for name, entry in zip(names, entries, strict=True)
        if (fault := entry.fault) is not None
    ]


@contextlib.contextmanager
def noting_failures(
    names: Sequence[str], entries: Sequence[Entry], opponent: str | None, advice: Sequence[str]
) -> Iterator[None]:
    """Whatever stops play early, such as Ctrl-C, would hide the failures so far."""
    try:
        yield
    except BaseException as stop:
        for note in (*(_in_brief(each, opponent) for each in failures_of(names, entries)), *advice):
            stop.add_note(note)
        raise


def with_results(error: Exception, evaluation: Evaluation, later: Sequence[str]) -> Exception:
    """The first failure's own exception, since that is what a caller catches."""
    first, *others = evaluation.failures
    notes = [_in_brief(each, evaluation.others) for each in others]
    # Alone, a message of ours says it all.
    if evaluation.results or others or not isinstance(error, FoxError):
        notes.insert(0, first.headline(evaluation.others))
    if evaluation.results:
        notes.append("the other agents finished (in Python, see this error's `evaluation`)")
    return carrying(error, [*notes, *later], evaluation=evaluation)


def carrying(error: Error, notes: Sequence[str], **results: object) -> Error:
    # Not by assignment, which a frozen exception would refuse.
    vars(error).update(results, __notes__=[*getattr(error, "__notes__", []), *notes])
    return error


def _in_brief(failure: Failure, opponent: str | None) -> str:
    return f"{failure.headline(opponent)}: {failure.error}"

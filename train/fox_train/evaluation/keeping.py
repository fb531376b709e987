"""Where an evaluation is kept. Calls cost money, so those of players in words always are."""

import contextlib
import dataclasses
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from fox_agents.system.files import locked, numbered_folder
from fox_agents.system.terminal import console, printable
from fox_envs import FoxError
from fox_train.evaluation.folder import (
    RESULT_FILE,
    SAY_UNCHANGED,
    AgentFiles,
    Settings,
    admit,
    stored_settings,
)
from fox_train.evaluation.stored_agent import StoredAgent


class InNewFolder(NamedTuple):
    """As `out`: keep a player in words in a folder of this one, and any other agent nowhere."""

    parent: Path


EVALUATIONS = InNewFolder(Path("evals"))
Out: TypeAlias = Path | InNewFolder | None


class Kept(NamedTuple):
    #: None if nothing is kept once the evaluation has ended.
    folder: Path | None
    #: For each agent.
    files: Sequence[AgentFiles | None]
    #: What to say after a failure.
    advice: list[str]


def require_folder(out: object) -> None:
    if out is None:
        raise FoxError("unchanged is about the games in a folder, so it needs out")


@contextlib.contextmanager
def kept(
    out: Out,
    settings: Callable[[], Settings],
    label: str,
    doubts: Sequence[Sequence[str]],
    unchanged: bool,
    in_words: bool,
    on_going_on: Callable[[Path, Settings], None] = lambda folder, stored: None,
) -> Iterator[Kept]:
    """Hold the folder for the agents of the `settings`, if there is to be one.

    `doubts` names, for each agent, the players of its games that may have changed unseen, unless
    the user says that they are `unchanged`.
    """
    if unchanged:
        require_folder(out if in_words or isinstance(out, Path) else None)
        doubts = [[] for _ in doubts]
    if not (isinstance(out, Path) or in_words):
        yield Kept(None, [None] * len(doubts), [])
        return
    asked, condition = settings(), f" if you {SAY_UNCHANGED}" * any(doubts)
    found = out if isinstance(out, Path) else None
    if found is None:
        asked = dataclasses.replace(asked, agents=_told_apart(asked.agents))
    if isinstance(out, InNewFolder):
        found = None if any(doubts) else _unfinished(out.parent, label, asked)
        folder = found or numbered_folder(out.parent, label)
    else:
        folder = found or Path(tempfile.mkdtemp(prefix="fox-eval-"))
    going_on = "score_puzzles" if asked.puzzles else "evaluate"
    way = f"{going_on}, with that folder as out," if out is None else "the same command"
    what = "every call" if in_words else "the finished games"
    advice = f"{folder} keeps {what}, and {way} goes on from there{condition}"
    is_wanted = True
    try:
        with locked(folder):
            files = admit(folder, asked, doubts, on_going_on)
            yield Kept(None if out is None else folder, files, [advice])
        is_wanted = out is not None
    except BaseException as stop:
        if found is None and not any(folder.glob("*.jsonl")):
            is_wanted = False  # no call was made
            vars(stop)["__notes__"] = [
                note for note in getattr(stop, "__notes__", ()) if note != advice
            ]
        raise
    finally:
        if not is_wanted:
            shutil.rmtree(folder, ignore_errors=True)


def announce(work: str, calls: float, kept_already: int, folder: Path | None) -> None:
    """Before the first call."""
    told = (
        f"{work} take about {float(f'{calls:.2g}'):,.0f} calls, and more if replies are unreadable."
    )
    if folder is not None and kept_already:
        told += f" {folder} holds {kept_already:,}, which are not made again."
    elif folder is not None:
        told += f" {folder} keeps them."
    console(stderr=True).print(printable(told))


def folders_in(parent: Path, label: str) -> Iterator[tuple[Path, Settings]]:
    """Those that were made unasked, the latest first."""
    names = (each.name.rpartition("-") for each in parent.glob("*-*"))
    numbers = [int(last) for first, _, last in names if first == label and last.isdecimal()]
    for folder in (parent / f"{label}-{number}" for number in sorted(numbers, reverse=True)):
        with contextlib.suppress(FoxError, OSError):
            if (stored := stored_settings(folder)) is not None:
                yield folder, stored


def _unfinished(parent: Path, label: str, asked: Settings) -> Path | None:
    """A finished one is not reused unasked, since its model's name may now mean another."""

    def readers(settings: Settings) -> list[object]:
        players = [*settings.agents, settings.opponent]
        return [(each, each.asked) for each in players if each is not None and each.asked]

    for folder, stored in folders_in(parent, label):
        is_same = readers(stored) == readers(asked) and not any(stored.changes(folder, asked))
        if is_same and not (folder / RESULT_FILE).exists():
            return folder
    return None


def _told_apart(agents: Sequence[StoredAgent]) -> list[StoredAgent]:
    names = [agent.name for agent in agents]
    repeats = (names[:at].count(name) for at, name in enumerate(names))
    return [
        dataclasses.replace(agent, name=f"{agent.name} ({repeat + 1})") if repeat else agent
        for agent, repeat in zip(agents, repeats, strict=True)
    ]

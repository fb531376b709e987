"""Every call of a player in words, as JSON Lines. A call that is there is never paid for again."""

import dataclasses
import json
import threading
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fox_envs import FoxError, Reply
from fox_envs.calls import Call, Calls, Question
from fox_envs.identity import digest_of
from fox_envs.settings.validation import check_version
from fox_envs.text.replies import reasoning_in
from fox_train.evaluation.journal import GrowingFile
from fox_train.evaluation.results import Mistake

FORMAT_VERSION = 1


class Judged(NamedTuple):
    """What is known of a call besides its words."""

    #: Its place among the agent's decisions in that game. None for a call of another seat.
    step: int | None = None
    best: str | None = None
    loss: float | None = None
    exact: bool | None = None


class Transcript:
    """Only the places of its lines stay in memory. Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self.path, self._file, self._lock = path, GrowingFile(path), threading.Lock()
        self._by_question: dict[tuple[int, int, str], int] = {}
        self._by_step: dict[tuple[int, int | None], int] = {}
        #: Told of each call that is made or recalled.
        self.on_call: Callable[[], None] = lambda: None
        # Where the whole lines end, if a kill has left part of another.
        self._torn_at: int | None = None
        self._needs_newline = False
        for number, (start, line) in enumerate(self._lines(), start=1):
            self._load(number, start, line)

    def __len__(self) -> int:
        return len(self._by_question)

    def recall(self, question: Question, attempt: int) -> Reply | None:
        start = self._by_question.get(_key(question.game, attempt, question.prompt))
        return None if start is None else self._reply_at(start)

    def quoting(self, mistake: Mistake) -> Mistake:
        """With the last reply at that decision, if it was asked."""
        if (start := self._by_step.get((mistake.game, mistake.step))) is None:
            return mistake
        said = self._reply_at(start)
        return dataclasses.replace(mistake, reply=said.text or "", reasoning=said.reasoning)

    def keep(self, call: Call, judge: Callable[[Call], Judged]) -> None:
        question = call.question
        with self._lock:
            if (key := _key(question.game, call.attempt, question.prompt)) not in self._by_question:
                judged = Judged()
                try:
                    judged = judge(call)
                finally:  # a judge that fails must not cost the call
                    start = self._by_question[key] = self._append(_described(call, judged))
                    self._by_step[question.game, judged.step] = start
            self.on_call()

    def _append(self, values: dict[str, Any]) -> int:
        if self._torn_at is not None:
            self._file.cut(self._torn_at)
        elif self._needs_newline:
            self._file.append(b"\n")
        self._torn_at, self._needs_newline = None, False
        return self._file.append(json.dumps(values).encode() + b"\n")

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        if self.path.exists():
            with self.path.open("rb") as file:
                start = 0
                for line in file:
                    yield start, line
                    start += len(line)

    def _load(self, number: int, start: int, line: bytes) -> None:
        self._needs_newline = not line.endswith(b"\n")
        try:
            values = json.loads(line)
            version = values["version"]
            if version == FORMAT_VERSION:
                _reply_in(values)
                self._by_question[_key(values["game"], values["attempt"], values["prompt"])] = start
                self._by_step[values["game"], values["step"]] = start
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            if self._needs_newline:
                self._torn_at = start
            elif line.strip():
                damage = f"{self.path}, line {number} is damaged, so that call is not reused"
                warnings.warn(damage, stacklevel=1)
            return
        try:
            check_version(version, FORMAT_VERSION)
        except FoxError as error:
            raise FoxError(f"{self.path}, line {number}: {error}") from None

    def _reply_at(self, start: int) -> Reply:
        with self.path.open("rb") as file:
            file.seek(start)
            return _reply_in(json.loads(file.readline()))


class KeptCalls(Calls):
    def __init__(
        self, transcript: Transcript, judge: Callable[[Call], Judged] = lambda call: Judged()
    ) -> None:
        super().__init__()
        self._transcript, self._judge = transcript, judge

    def recall(self, question: Question, attempt: int) -> Reply | None:
        return self._transcript.recall(question, attempt)

    def keep(self, call: Call) -> None:
        self._transcript.keep(call, self._judge)


def _key(game: int, attempt: int, prompt: str) -> tuple[int, int, str]:
    """A prompt gives its turn and its table, so it comes only once in a game."""
    return game, attempt, digest_of(prompt.encode(errors="surrogatepass"))


def _described(call: Call, judged: Judged) -> dict[str, Any]:
    question, reply = call.question, call.reply
    return {
        "version": FORMAT_VERSION,
        "agent": call.asker,
        "game": question.game,
        "step": judged.step,
        "seat": None if question.state is None else question.state.player,
        "attempt": call.attempt,
        "move": None if call.action is None else dict(question.moves.values())[call.action],
        "best": judged.best,
        "loss": judged.loss,
        "exact": judged.exact,
        "cut_off": reply.cut_off,
        "input_tokens": reply.input_tokens,
        "output_tokens": reply.output_tokens,
        "reply": reply.text,
        "reasoning": reply.reasoning or reasoning_in(reply.text),
        "prompt": question.prompt,
    }


def _reply_in(values: dict[str, Any]) -> Reply:
    keys = "reply", "reasoning", "cut_off", "input_tokens", "output_tokens"
    return Reply(*(values[key] for key in keys))

"""Playing all the agents through the same games, a batch at a time on each thread."""

import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from fox_agents import ValuePolicy
from fox_agents.solvers.resources import OnProgress
from fox_envs import Policy, Rules
from fox_envs.arrays import Floats, Ints
from fox_envs.playing.play_out import Deals, Log, Party, play_out
from fox_envs.rule_sets import RuleSets
from fox_envs.task import Task
from fox_envs.threads import side_by_side
from fox_train.evaluation.breakdown import break_down
from fox_train.evaluation.columns import Columns
from fox_train.evaluation.journal import Journal, Played
from fox_train.evaluation.judge import costliest
from fox_train.evaluation.pace import Pace
from fox_train.evaluation.paid_play import calls_a_game, paid_batch, transcribed
from fox_train.evaluation.references import References
from fox_train.evaluation.results import JUDGED_GAMES, Breakdown, Mistake
from fox_train.evaluation.transcript import Transcript
from fox_train.evaluation.verdict import FullVerdict, Verdict

Illegal: TypeAlias = Literal["raise", "forfeit"]

# The most games played at once. Only counts are kept, so memory does not grow with the games.
BATCH_SIZE = 4096

# A signal's handler exits with a status above this.
_SIGNALLED = 128


class Counter(Protocol):
    def add(self, first_game: int, outcomes: Ints) -> None:
        """Count one row of outcomes for each agent. Those of one that has failed mean nothing."""


@dataclass(frozen=True)
class Terms:
    """What is the same for every agent."""

    task: Task[Any]
    seed: int
    games: int
    illegal: Illegal = "raise"
    references: References | None = None
    explain: int = 0
    #: Whether an agent that `may_forfeit` does so even if illegal moves raise.
    lets_forfeit: bool = False
    #: Whether to keep a row for each decision, and whether it has the agent's own values.
    keeps_decisions: bool = False
    asks_critics: bool = False
    #: How many of each rule set's first games are judged.
    judged_games: int = field(default_factory=lambda: JUDGED_GAMES)

    def forfeits(self, agent: Policy) -> bool:
        return self.illegal == "forfeit" or (self.lets_forfeit and agent.may_forfeit)

    @property
    def share(self) -> int:
        """The rule sets take their games in order, this many each."""
        return self.games // len(self.task.rule_sets)

    @property
    def ending_names(self) -> list[str]:
        """By code. A game that was given up has that of one which has not ended."""
        return [name or "forfeit" for name in self.task.game.ending_names]

    def rules_of(self, game: int) -> Rules:
        return self.task.rule_sets[game // self.share]

    def judge_of(self, game: int) -> ValuePolicy | None:
        return None if self.references is None else self.references.judge(self.rules_of(game))


class Fault(NamedTuple):
    error: Exception
    party: Party


class Entry:
    """One agent's games in their order: those in its journal, and then new ones."""

    def __init__(
        self,
        terms: Terms,
        agent: Policy,
        journal: Journal | None = None,
        transcript: Transcript | None = None,
    ) -> None:
        self.agent, self._terms, self._journal = agent, terms, journal
        self.transcript = transcript
        self.calls_a_game = 0.0 if transcript is None else calls_a_game(terms.task, agent)
        self._batch_size = BATCH_SIZE if transcript is None else paid_batch(terms.task, agent)
        # Of the batch in play, going by its calls.
        self._games_under_way = 0.0
        # Without a journal there is nothing to save, and batches that never vary let a policy with
        # a random generator of its own repeat its results. A transcript loses nothing anyway.
        self._pace = Pace() if journal is not None and transcript is None else None
        self._uncounted: list[Ints] = []
        self._lost: list[Played] = []
        self.games_done = 0
        #: As `Log.replies`.
        self.replies = Log().replies
        self.costliest: list[Mistake] = []
        #: Those of each batch, by its first game, if the terms keep them.
        self.decisions: dict[int, Columns] = {}
        #: What ended its play early.
        self.fault: Fault | None = None

    @property
    def lost(self) -> Floats:
        """The win chance that it lost in the first games, by [rule set, game]; NaN if unjudged."""
        share = self._terms.share
        judged = max((each.first % share + len(each.lost) for each in self._lost), default=0)
        lost = np.full((self._terms.games // share, judged), np.nan)
        for each in self._lost:
            rule_set, first = divmod(each.first, share)
            lost[rule_set, first : first + len(each.lost)] = each.lost
        return lost

    @property
    def progress(self) -> float:
        """In games."""
        return self.games_done + self._games_under_way if self.fault is None else self._terms.games

    def quoting(self, mistake: Mistake) -> Mistake:
        return mistake if self.transcript is None else self.transcript.quoting(mistake)

    def breakdown(self, exact: bool) -> Breakdown | None:
        if not (logged := [each for each in self._lost if each.mistakes is not None]):
            return None
        games = np.concatenate([each.first + np.arange(len(each.lost)) for each in logged])
        logs, terms = [each.mistakes for each in logged if each.mistakes], self._terms
        whole = break_down(logs, games, terms.task.rule_sets, terms.share, exact)
        kinds = [
            replace(of, typical=of.typical and self.quoting(of.typical)) for of in whole.by_kind
        ]
        return replace(whole, by_kind=kinds)

    def outcomes(self, first: int, end: int, threads: int, on_batch: Callable[[], None]) -> Ints:
        """Of the games that follow those of the last call."""
        while self.games_done < end and self.fault is None:
            if self._journal is not None and (stored := self._journal.read()) is not None:
                self._keep(stored)
                continue
            on_batch()
            if self.transcript is not None:
                games = min(self._batch_size, end - self.games_done)
                self.transcript.on_call = functools.partial(self._note_call, games, on_batch)
            for played in self._play(end, threads):
                if self._journal is not None:
                    self._journal.append(played)
                self._keep(played)
        if self.fault is not None:
            return np.zeros(end - first, np.int8)
        outcomes = np.concatenate(self._uncounted)
        self._uncounted = [outcomes[end - first :]]
        return outcomes[: end - first]

    def _note_call(self, games: int, report: Callable[[], None]) -> None:
        # A batch may take more calls than expected, and is done only when it ends.
        self._games_under_way = min(
            self._games_under_way + 1 / max(self.calls_a_game, 1), 0.95 * games
        )
        report()

    def _keep(self, played: Played) -> None:
        self._games_under_way = 0.0
        self.games_done += len(played.outcomes)
        self._uncounted.append(played.outcomes)
        self.replies += played.replies
        if len(played.lost):
            self._lost.append(played)
            self.costliest = costliest([*self.costliest, *played.costliest], self._terms.explain)

    def _play(self, end: int, threads: int) -> list[Played]:
        """A batch on each thread. After a fault, those before it."""
        jobs = [(span, self._log(span)) for span in self._spans(end, threads)]
        started = time.perf_counter()
        batches = side_by_side(self._play_batch, jobs)
        if self._pace is not None:
            span, log = max(jobs, key=lambda job: len(job[0]))
            seconds = time.perf_counter() - started
            self._pace.note(len(span), seconds, log.steps, log.quickest_step)
        whole = []
        for batch in batches:
            if isinstance(batch, Fault):
                self.fault = batch
                break
            whole.append(batch)
        return whole

    def _log(self, span: range) -> Log:
        if self.transcript is None:
            return Log()
        references, rules = self._terms.references, self._terms.rules_of(span.start)
        if references is None or not self.agent.reads_story:
            return transcribed(self.transcript, None)
        return transcribed(self.transcript, references.judge_of_calls(rules))

    def _spans(self, end: int, threads: int) -> list[range]:
        size = min(self._batch_size if self._pace is None else self._pace.size, BATCH_SIZE)
        spans: list[range] = []
        first = self.games_done
        while first < end and len(spans) < threads:
            judged_until = first - first % self._terms.share + self._terms.judged_games
            limit = min(end, judged_until) if first < judged_until else end
            spans.append(range(first, min(first + size, limit)))
            first = spans[-1].stop
        return spans

    def _play_batch(self, job: tuple[range, Log]) -> Played | Fault:
        (span, log), terms = job, self._terms
        task = replace(terms.task, rule_sets=RuleSets([terms.rules_of(span.start)]))
        verdict, preview = self._verdict(span, task), None
        if terms.asks_critics and isinstance(verdict, FullVerdict):
            preview = functools.partial(verdict.ask_critic, self.agent)
        try:
            ended = play_out(
                task,
                self.agent,
                Deals.of_evaluation(terms.seed, span),
                watch=None if verdict is None else verdict.watch,
                preview=preview,
                forfeits=terms.forfeits(self.agent),
                log=log,
            )
            outcomes = ended.results["outcome"].astype(np.int8)
            lost = np.zeros(0) if verdict is None else verdict.lost
            if not isinstance(verdict, FullVerdict):
                return Played(span.start, outcomes, lost, [], log.replies)
            log.at_work = "judge"
            worst, mistakes, decisions = verdict.explained(outcomes, terms.explain)
        except Exception as error:
            return Fault(error, log.at_work)
        except SystemExit as stop:
            if isinstance(stop.code, int) and stop.code > _SIGNALLED:
                raise
            fault = RuntimeError(f"it called sys.exit({stop.code!r})")
            return Fault(fault.with_traceback(stop.__traceback__), log.at_work)
        if terms.keeps_decisions:
            self.decisions[span.start] = decisions
        return Played(span.start, outcomes, lost, worst, log.replies, mistakes)

    def _verdict(self, span: range, task: Task[Any]) -> Verdict | None:
        terms, judge = self._terms, self._terms.judge_of(span.start)
        if judge is None or span.start % terms.share >= terms.judged_games:
            return None
        is_full = terms.explain or terms.keeps_decisions
        return FullVerdict(judge, span, task.game) if is_full else Verdict(judge, span)


def play(
    terms: Terms,
    entries: Sequence[Entry],
    threads: int,
    counters: Sequence[Counter],
    report: OnProgress,
    activity: str = "Playing",
    *,
    outlast_faults: bool,
) -> None:
    def on_batch() -> None:
        # Beside calls, other agents take no time.
        slow = [entry for entry in entries if entry.transcript is not None] or entries
        report(activity, sum(entry.progress for entry in slow) / (terms.games * len(slow)))

    end = 0
    while (first := end) < terms.games:
        playing = (*(entry.agent for entry in entries), *terms.task.others, terms.judge_of(first))
        usable = threads if all(each is None or each.thread_safe for each in playing) else 1
        end, rows = min(first + usable * BATCH_SIZE, first - first % terms.share + terms.share), []
        for entry in entries:
            rows.append(entry.outcomes(first, end, usable, on_batch))
            if entry.fault is not None and not outlast_faults:
                raise entry.fault.error
        if all(entry.fault is not None for entry in entries):
            return
        outcomes = np.stack(rows)
        for start in range(0, end - first, BATCH_SIZE):
            for counter in counters:
                counter.add(first + start, outcomes[:, start : start + BATCH_SIZE])

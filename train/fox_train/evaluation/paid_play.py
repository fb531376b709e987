"""What is particular to games in which someone is asked in words."""

from typing import Any

import numpy as np

from fox_agents import ValuePolicy
from fox_envs import Decisions, Policy, TextPolicy
from fox_envs.arrays import Ints
from fox_envs.calls import Call
from fox_envs.playing.play_out import Deals, Log, play_out
from fox_envs.playing.player import NO_ACTION
from fox_envs.scripted import BaselinePolicy
from fox_envs.task import Task
from fox_train.evaluation.judge import Weighing
from fox_train.evaluation.transcript import Judged, KeptCalls, Transcript

#: How many are played unless a number is given.
FEW_GAMES = 20
_SAMPLE = 200
# Toward its end a batch has few games left, and so fewer calls at once.
_GAMES_FOR_EACH_CALL_AT_ONCE, _LEAST_BATCH = 8, 32


def is_paid(task: Task[Any], *agents: Policy) -> bool:
    """Whoever reads the story is a `TextPolicy`, or has one inside."""
    return any(each.reads_story for each in (*agents, *task.others))


def calls_a_game(task: Task[Any], agent: Policy) -> float:
    """In games as long as those of the reference script."""
    decisions = 0

    def count(rows: Ints, *_: object) -> None:
        nonlocal decisions
        decisions += len(rows)

    deals = Deals.of_evaluation(0, range(_SAMPLE))
    play_out(Task.of(task.rules), BaselinePolicy(task.game), deals, watch=count)
    asked = sum(each.reads_story for each in (agent, *task.others))
    return decisions / _SAMPLE * asked / task.seats


def paid_batch(task: Task[Any], agent: Policy) -> int:
    readers = [each for each in (agent, *task.others) if isinstance(each, TextPolicy)]
    at_once = max((each.concurrency for each in readers), default=1)
    return max(_GAMES_FOR_EACH_CALL_AT_ONCE * at_once, _LEAST_BATCH)


def transcribed(transcript: Transcript, values: ValuePolicy | None) -> Log:
    """For a batch whose calls are kept, each with what its move lost by these values."""

    def judge(call: Call) -> Judged:
        state = call.question.state
        # All the games of a batch are at the same step.
        if values is None or state is None or not call.is_last:
            return Judged(log.steps)
        weighing = Weighing(values, Decisions.of_records(state.game, state.record))
        left = weighing.after(np.array([NO_ACTION if call.action is None else call.action]))
        best, loss = state.action_name(weighing.best.item()), weighing.short_of_best(left).item()
        return Judged(log.steps, best, loss, values.exact)

    log = Log(calls=KeptCalls(transcript, judge), others_calls=KeptCalls(transcript))
    return log

"""What the standard benchmark asks of a run's last agent, besides its win rate."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from fox_agents import exploitability
from fox_envs import FoxError, Policy
from fox_train.evaluation.entrants import Entrant, loaded
from fox_train.evaluation.evaluate import evaluate
from fox_train.runs.protocol import StandardTask

# Enough to tell the main kinds, over all seeds.
MISTAKE_GAMES = 400


@dataclass(frozen=True)
class Exam:
    #: The win chance lost in a game, by kind of mistake.
    mistakes: dict[str, float] = field(default_factory=dict)
    #: In the self-play task.
    exploitability: float | None = None
    #: Why that could not be found.
    refusal: str = ""


def examine(task: StandardTask, agent: Entrant, seed: int) -> Exam:
    """Only a run's own process has an agent that is code, so a run does this as it ends."""
    policy = loaded(agent, task.rule_sets)
    if not task.self_play:
        return Exam(_mistakes(task, policy, seed))
    try:
        gain = exploitability(task.rule_sets.first, policy)
    except FoxError as error:
        return Exam(refusal=str(error))
    return Exam(_mistakes(task, policy, seed), gain)


def mean_mistakes(exams: Sequence[Exam]) -> dict[str, float]:
    """The costliest kind first."""
    kinds = sorted({kind for exam in exams for kind in exam.mistakes})
    lost = {kind: fmean(exam.mistakes.get(kind, 0) for exam in exams) for kind in kinds}
    return dict(sorted(lost.items(), key=lambda each: -each[1]))


def _mistakes(task: StandardTask, agent: Policy, seed: int) -> dict[str, float]:
    """In self-play, they are what a seat would gain against the agent in the others."""
    (result,) = evaluate(
        task.rule_sets.held_out(),
        {"agent": agent},
        opponent=agent if task.self_play else None,
        solve=task.self_play,
        games=MISTAKE_GAMES,
        seed=seed,
        explain=1,
    ).results
    assert result.breakdown is not None
    return {part.name: part.regret for part in result.breakdown.by_kind if part.mistakes}

"""The standard puzzles as an Inspect task. A sample's score is the advantage of its move.

inspect eval examples/inspect_task.py --model openai/gpt-4o-mini
inspect eval examples/inspect_task.py --model openai/gpt-4o-mini -T rules=outfoxed-mini -T count=50
"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState, generate

import fox_envs
import fox_train


@scorer(metrics=[mean(), stderr()])  # type: ignore[untyped-decorator]
def advantage() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        reply = state.output.completion
        return Score(value=fox_envs.score_reply(state.metadata, reply), answer=reply)

    return score


@task  # type: ignore[untyped-decorator]
def fox_puzzles(rules: str = "standard", count: int = 600) -> Task:
    samples = [
        Sample(
            id=puzzle["id"],
            input=puzzle["prompt"],
            target=max(puzzle["moves"], key=lambda move: move["value"])["name"],
            metadata={key: puzzle[key] for key in ("moves", "game", "kind", "difficulty")},
        )
        for puzzle in fox_train.puzzles(rules, count)
    ]
    return Task(dataset=samples, solver=generate(), scorer=advantage())

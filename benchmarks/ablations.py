"""What a learner scores on a benchmark task without its ability, or without the need for it.

    python benchmarks/ablations.py

All else is as in the protocol, whose shipped row is the score without the change.
"""

import contextlib
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

import results
from fox_agents import exploitability
from fox_train import standard_protocol, train
from fox_train.reports.standard.scoring import read_report, shipped_file
from fox_train.runs.stored import StoredRun

PROTOCOL = standard_protocol()


class Ablation(NamedTuple):
    task: str
    change: str
    keys: Mapping[str, Any] = {}
    #: In place of the task's. A family is still judged on its held-out split.
    rules: str | None = None
    forgets: bool = False
    learner: str = "strong-ppo"


_NO_ENTROPY = "No entropy bonus", {"ent_coef": 0}
# The plain game is the known deck without that move, so its policies are legal in both.
_NO_TRAP = "The early guess is masked"
ABLATIONS = (
    Ablation("exploration", _NO_TRAP, rules="outfoxed", learner="maskable-ppo"),
    Ablation("exploration", _NO_TRAP, rules="outfoxed", learner="dqn"),
    Ablation("exploration", *_NO_ENTROPY),
    Ablation("deduction", *_NO_ENTROPY),
    Ablation("memory", "Its memory holds only the present", forgets=True),
    Ablation("new tracks", "One track to train on", rules="race-tracks:train:1"),
    Ablation("new boards", "One board to train on", rules="outfoxed-boards:train:1"),
    Ablation("self-play", "It trains against `greedy`", {"opponent": "greedy"}),
    Ablation("self-play", "It trains against `random`", {"opponent": "random"}),
)


@contextlib.contextmanager
def forgetting() -> Iterator[None]:
    """In training and in play alike."""
    with (
        mock.patch("fox_train.sb3.wrappers.remember", np.copyto),
        mock.patch("fox_agents.trained.network.remember", np.copyto),
    ):
        yield


def score(ablation: Ablation, seed: int) -> float:
    (task,) = (each for each in PROTOCOL.tasks if each.name == ablation.task)
    scale = read_report(shipped_file(PROTOCOL)).tasks[PROTOCOL.tasks.index(task)]
    keys = PROTOCOL.recipe | {"algorithm": ablation.learner, "seed": seed, **ablation.keys}
    with (
        tempfile.TemporaryDirectory() as out,
        forgetting() if ablation.forgets else contextlib.nullcontext(),
    ):
        run = train(ablation.rules or task.rules, keys, out=out)
        gain = exploitability(task.rule_sets.first, run.agent) if task.self_play else None
        regret = scale.regret(StoredRun.load(run.folder).best_win_rate, gain)
    assert regret is not None
    return round(max(1 - regret / scale.span, PROTOCOL.lowest_score), 6)


def main() -> None:
    rows = []
    for ablation in ABLATIONS:
        about = {"task": ablation.task, "learner": ablation.learner, "change": ablation.change}
        rows.append(about | {"scores": [score(ablation, seed) for seed in range(PROTOCOL.seeds)]})
        print(rows[-1], flush=True)
    results.save("ablations", {"rows": rows}, ["numpy", "numba"])


if __name__ == "__main__":
    main()

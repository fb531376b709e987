"""The exercises' checks pass right answers, and tell a student what is wrong with the others."""

import re
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
import pytest

from support.tables import value_iteration

NOTEBOOK = Path(__file__).parents[2] / "examples" / "2-value-iteration-and-q-learning.ipynb"


@pytest.fixture(scope="module")
def notebook():
    """Its names, once the exercises' cells and the lesson's imports and functions have run."""
    cells, names = nbformat.read(NOTEBOOK, as_version=4).cells, {}
    first = next(at for at, cell in enumerate(cells) if cell.source.startswith("## Exercises"))
    for at, cell in enumerate(cells):
        if cell.cell_type != "code":
            continue
        if at > first or cell.source.startswith("import"):
            exec(cell.source, names)
        elif cell.source.startswith("def"):
            exec(cell.source.partition("\n\n\n")[0], names)
    return names


def swept(mdp, combine, discount=1.0, sweeps=200):
    values = np.zeros(len(mdp.start))
    for _ in range(sweeps):
        q = mdp.rewards + discount * np.stack([each @ values for each in mdp.transitions], axis=1)
        values = combine(q)
    return q


def evaluated(mdp, policy, **options):
    def mean(q):
        return (policy * q).sum(axis=1)

    return mean(swept(mdp, mean, **options))


def iterated(mdp, **options):
    return swept(mdp, lambda q: q.max(axis=1), **options)


def learnt(*record, size=lambda visits: visits**-0.75, best=max, discount=1.0, masked=True):
    *moves, masks = (column.tolist() for column in record)
    q, visits = np.zeros(np.shape(masks)).tolist(), np.zeros(np.shape(masks)).tolist()
    for state, action, target, later, ended in zip(*moves, strict=True):
        if not ended:
            options = zip(q[later], masks[later], strict=True)
            target += discount * best([value for value, fits in options if fits or not masked])
        visits[state][action] += 1
        q[state][action] += size(visits[state][action]) * (target - q[state][action])
    return q


def uniformly(mdp, policy):
    return evaluated(mdp, mdp.masks / mdp.masks.sum(axis=1, keepdims=True).clip(min=1))


RIGHT = "^Correct"
ANSWERS = {
    "policy_evaluation": {
        "right": (evaluated, RIGHT),
        "discounted": (partial(evaluated, discount=0.99), "^Not yet.*do not discount"),
        "stopped early": (partial(evaluated, sweeps=5), "^Not yet.*until it settles"),
        "ignores the policy": (uniformly, "^Not yet: you give the selfish policy"),
        "maximum": (lambda mdp, _: iterated(mdp).max(axis=1), "^Not yet.*not the maximum"),
        "win chances": (lambda *given: (evaluated(*given) + 1) / 2, "^Not yet.*returned win chan"),
        "one number": (lambda mdp, policy: mdp.start @ evaluated(mdp, policy), "^Not yet.*shape"),
        "NaN": (lambda mdp, _: np.where(mdp.masks.any(axis=1), 0, np.nan), "^Not yet.*NaN"),
    },
    "value_iteration": {
        "right": (iterated, RIGHT),
        "from below": (lambda mdp: value_iteration(mdp)[0], RIGHT),
        "masked": (lambda mdp: np.where(mdp.masks, iterated(mdp), -np.inf), RIGHT),
        "discounted": (partial(iterated, discount=0.99), "^Not yet.*do not discount"),
        "stopped early": (partial(iterated, sweeps=10), "^Not yet.*until no value changes"),
        "mean": (partial(swept, combine=lambda q: q.mean(axis=1)), "^Not yet.*the maximum"),
        "state values": (lambda mdp: iterated(mdp).max(axis=1), "^Not yet.*shape"),
    },
    "q_learning": {
        "right": (learnt, RIGHT),
        "other steps": (partial(learnt, size=lambda visits: 5 / (4 + visits)), RIGHT),
        "no masks": (partial(learnt, masked=False), "^Not yet.*too high.*legal actions only"),
        "discounted": (partial(learnt, discount=0.9), "^Not yet.*do not discount"),
        "on-policy": (partial(learnt, best=lambda q: sum(q) / len(q)), "^Not yet.*best next"),
        "large steps": (partial(learnt, size=lambda _: 0.5), "^Not yet.*scattered.*shrink"),
    },
}


@pytest.mark.parametrize(
    ("exercise", "name"), [(exercise, name) for exercise in ANSWERS for name in ANSWERS[exercise]]
)
def test_an_answer_gets_its_verdict(notebook, exercise, name):
    answer, verdict = ANSWERS[exercise][name]
    said = notebook[f"check_{exercise}"](answer)
    assert re.search(verdict, said, re.DOTALL | re.IGNORECASE), said


@pytest.mark.parametrize(
    ("exercise", "blank"),
    list(zip(ANSWERS, ["evaluate_policy", "value_iteration", "q_learning"], strict=True)),
)
def test_each_exercise_is_shipped_unanswered(notebook, exercise, blank):
    assert notebook[f"check_{exercise}"](notebook[blank]).startswith("Not answered yet")
